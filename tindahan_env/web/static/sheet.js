// The score, part by part.

import { $, art, capital, el, fill, plain, signed, sum } from "./page.js";
import { FRUITS, seller } from "./pieces.js";

const row = (kind, label, cells) => el(`tr.${kind}`, {}, el("th", { scope: "row" }, label), cells.map((cell) => el("td", {}, cell)));
const points = (number, reason) => [number ? signed(number) : "–", Boolean(reason) && el("small", {}, reason)];

function partRows(table, frame, part, place) {
  const { sellers, prizes, values, won } = frame.pieces;
  const column = (reason) => frame.parts.map((parts, seat) => points(parts[place], reason(seat)));
  if (won) {
    const letter = frame.fruits[place];
    const label = letter && [art(letter, "fruit"), `${capital(part)} at ${signed(values[place])}`];
    return label && row("part", label, column((seat) => won[seat][place] && `${won[seat][place]} won`));
  }
  const reasons = {
    tricks: (seat) => frame.tricks[seat] && `${frame.tricks[seat]} won`,
    "cards left": (seat) => frame.hands[seat].length && `${frame.hands[seat].length} left`,
    bonus: (seat) => frame.parts[seat][place] && "abstained",
  };
  const stalls = frame.fruits.map((letter, fruit) => {
    const cells = prizes.map((own, seat) => points(own[fruit], sellers[seat][fruit] && `${sellers[seat][fruit]} there`));
    const label = [art(letter, "fruit"), el("span", {}, capital(FRUITS[letter])), frame.trump === letter && art("marker")];
    return row("detail", label, cells);
  });
  return [row("part", capital(part), column(reasons[part] ?? (() => null))), part === "stalls" && stalls];
}

let contents; // gives the arguments of `fillSheet`, as things stand

function fillSheet(table, frame, title, buttons) {
  const heads = table.names.map((name, seat) => el("th", { scope: "col" }, seller(table, seat), name));
  const sheet = table.deals > 1 ? table.sheet : [];
  const body = [
    table.parts.map((part, place) => partRows(table, frame, part, place)),
    row("total", frame.to_move === null ? "This deal" : "As it stands", frame.parts.map((parts) => plain(sum(parts)))),
    sheet.map((scores, deal) => row("detail", `Deal ${deal + 1}`, scores.map(plain))),
    sheet.length > 0 && row("total", "Match", table.names.map((_, seat) => plain(sum(sheet.map((scores) => scores[seat]))))),
  ];
  fill($("sheet-title"), title);
  fill(
    $("sheet-body"),
    el("table", {}, el("thead", {}, el("tr", {}, el("td"), heads)), el("tbody", {}, body)),
    table.unsaved && el("p.fault", {}, table.unsaved, buttons && " Download its record to keep it."),
  );
  fill($("sheet-buttons"), el("button", { "data-close": true }, "Close"), buttons);
}

/** An open sheet follows the table, as when the opponents are still moving. */
export function refreshSheet() {
  if (!$("sheet").open) return;
  fillSheet(...contents());
  $("sheet-buttons").lastChild.focus({ preventScroll: true });
}

export function showSheet(given) {
  contents = given;
  if (!$("sheet").open) $("sheet").showModal();
  refreshSheet();
}
