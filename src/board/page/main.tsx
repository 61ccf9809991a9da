import { render } from "preact";
import { Api } from "./data/api.js";
import { Connection } from "./data/connection.js";
import { App } from "./views/app.js";

const api = new Api(location.origin + location.pathname.replace(/\/?$/, "/"));
const connection = new Connection(api);

// A browser opens only six connections to one server, so tabs that nobody looks at give theirs back.
document.addEventListener("visibilitychange", () => (document.hidden ? connection.stop() : connection.start()));
if (!document.hidden) connection.start();

render(<App api={api} connection={connection} />, document.getElementById("board") as HTMLElement);
