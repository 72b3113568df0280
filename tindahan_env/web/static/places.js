// Where the person is. Each entry of the browser's history holds all that its view needs, so a reload or Back keeps it.

import { $ } from "./page.js";

const views = {}; // by name: { show(place), leave(), screen }
let showing = null;

/** The place is { view, ...what that view keeps }. A table's address is its name, so that it can be opened in another tab. */
const address = (place) => `#${place.view === "table" ? (place.id ?? "") : place.view}`;

export const here = () => history.state;
export const register = (name, view) => (views[name] = view);

function show(place, ...more) {
  showing?.leave?.();
  showing = views[place.view];
  for (const screen of document.querySelectorAll("main")) screen.hidden = screen.id !== showing.screen;
  for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
  if (showing.screen !== "board") [document.title, $("title").textContent, $("stage").textContent] = ["Tindahan", "Tindahan", ""];
  return showing.show(place, ...more);
}

/** Go somewhere new. `more` is for the view, and is not kept. */
export function visit(place, ...more) {
  history[here()?.view === "table" && !here().id ? "replaceState" : "pushState"](place, "", address(place));
  scrollTo(0, 0);
  return show(place, ...more);
}

/** Note a change within the present place. */
export function amend(changes) {
  const place = { ...here(), ...changes };
  history.replaceState(place, "", address(place));
}

/** Show the history's present entry. An address that was typed or pasted has none yet. */
export function arrive() {
  const named = location.hash.slice(1);
  if (!here()) amend(Object.hasOwn(views, named) ? { view: named === "deal" ? "records" : named } : { view: "table", id: named });
  return show(here());
}

addEventListener("popstate", arrive);
