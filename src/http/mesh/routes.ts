import type { Route } from "../route.js";
import { claimRoutes } from "./claim-routes.js";
import { ledgerRoutes } from "./ledger-routes.js";
import { sessionRoutes } from "./session-routes.js";

export const meshRoutes: Route[] = [...claimRoutes, ...ledgerRoutes, ...sessionRoutes];
