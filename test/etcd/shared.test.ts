import { storeSuite } from "../store/shared-suite.js";
import { newWorkspace, openStore, sharedCluster } from "./support.js";

const cluster = sharedCluster();

storeSuite(() => {
  const url = cluster.url(newWorkspace());
  return () => openStore(url);
});
