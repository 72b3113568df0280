// The rules of one table. Each game's page of rules has a slot for every option.

import { GAMES } from "./games.js";
import { $, capital, counted, fill, plain } from "./page.js";

const inWords = (value) => (typeof value === "boolean" ? (value ? "on" : "off") : [value].flat().map(plain).join(" and "));

/** The names of the options that differ from the usual. */
export function houseRules(menu, { game, rules }) {
  const { options } = menu.games.find((one) => one.name === game);
  return options.filter((option) => `${rules[option.name]}` !== `${option.default}`).map((option) => option.name);
}

export function openRules(menu, table) {
  const { game, rules } = table;
  for (const section of $("rules").querySelectorAll("[data-game]")) section.hidden = section.dataset.game !== game;
  for (const slot of $("rules").querySelectorAll(`[data-game=${game}] :is([data-rule], [data-if], [data-unless])`)) {
    const { rule, noun, if: wanted, unless } = slot.dataset;
    if (rule) fill(slot, noun ? counted(rules[rule], noun) : inWords(rules[rule]));
    else slot.hidden = wanted ? !rules[wanted] : Boolean(rules[unless]);
  }
  const changes = houseRules(menu, table).map((name) => `${GAMES[game].options[name][0].toLowerCase()} ${inWords(rules[name])}`);
  fill($("rules-title"), `How to play ${capital(game)}`);
  fill($("rules-changed"), changes.length > 0 && `House rules at this table: ${changes.join("; ")}.`);
  $("rules").showModal();
}
