import { type Route, route } from "./route.js";

export const boardRoutes: Route[] = [
  route({
    method: "GET",
    path: "/",
    summary: "Show the board. The page holds no claims: it asks the other routes for them",
    scope: "public",
    produces: "text/html",
    handle: async () => {
      const { html, policy } = await import("#board");
      const headers = {
        "content-type": "text/html; charset=utf-8",
        "content-security-policy": policy,
        "x-content-type-options": "nosniff",
        "x-frame-options": "DENY",
        "cache-control": "no-cache",
      };
      return new Response(html, { headers });
    },
  }),
];
