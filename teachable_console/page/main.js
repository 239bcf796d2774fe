// Puts the console together.

import { healthPage } from "./health/page.js";
import { livePage } from "./live/page.js";
import { placesPage } from "./places/page.js";
import { questionsPage } from "./questions/page.js";
import { connect } from "./shell/connection.js";
import { frame } from "./shell/frame.js";
import { listenForKeys } from "./shell/keys.js";
import { route } from "./shell/router.js";
import { thingsPage } from "./things/page.js";

const pages = {
  live: livePage(),
  things: thingsPage(),
  questions: questionsPage(),
  places: placesPage(),
  health: healthPage(),
};
document.body.append(...frame(pages));
listenForKeys(pages);
route(pages);
connect();
