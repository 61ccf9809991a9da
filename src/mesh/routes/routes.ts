import type { Route } from "../../server/route.js";
import { claimRoutes } from "./claim-routes.js";
import { ledgerRoutes } from "./ledger-routes.js";
import { sessionRoutes } from "./session-routes.js";

export const meshRoutes: Route[] = [...claimRoutes, ...ledgerRoutes, ...sessionRoutes];
