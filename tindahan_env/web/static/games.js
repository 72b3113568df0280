// What each game adds to the page.

import bastos from "./bastos.js";
import tindahan from "./tindahan.js";

export const GAMES = { tindahan, bastos };
