// Draw one frame of a deal. No rule is known here: the server says what is legal and what it scores.

import { GAMES } from "./games.js";
import { $, art, capital, el, fill, plain, sum } from "./page.js";
import { FRUITS, action, card, inWords, isCard, played, seller } from "./pieces.js";
import { refreshSheet } from "./sheet.js";

const FRUIT_ORDER = Object.keys(FRUITS);
// By player count, then clockwise from the viewer: the middle of the plate and of the card played, in % of the ring.
const PLACES = {
  3: [[14, 88, 50, 72], [18, 30, 41, 33], [82, 30, 59, 33]],
  4: [[14, 88, 50, 78], [15, 42, 38, 56], [50, 8, 50, 40], [85, 42, 62, 56]],
  5: [[14, 88, 50, 78], [14, 52, 33, 62], [26, 11, 44.5, 36], [74, 11, 55.5, 36], [86, 52, 67, 62]],
};

function crowd(table, counts, note) {
  const standing = counts.map((count, seat) => {
    const about = { "data-seat": seat, title: note(seat), "aria-label": note(seat), role: "img" };
    return count > 0 && el("span.standing", about, seller(table, seat), el("span.count", {}, count));
  });
  return el("div.crowd", {}, standing);
}

function stall(table, frame, letter, turn) {
  const fruit = FRUIT_ORDER.indexOf(letter);
  const hasStar = frame.trump === letter;
  const { market, starWord } = GAMES[table.game];
  const { kind, counts, note, price } = market(frame.pieces, table.rules, fruit, hasStar);
  const move = turn.legal?.find((one) => one === `trump:${letter}` || (one === "seller" && frame.led === letter));
  const about = {
    "data-fruit": letter,
    "data-kind": kind,
    "data-lit": Boolean(move),
    role: "group",
    "aria-label": `${FRUITS[letter]}${hasStar ? `, ${starWord}` : ""}`,
    title: move && inWords(move),
    onclick: (event) => move && turn.choose(move, event),
  };
  return el(
    "div.stall",
    about,
    kind === "stall" && art("awning"),
    el("div.goods", {}, [0, 1, 2].map(() => art(letter, "fruit")), price),
    el("div.counter", {}, el("span", {}, FRUITS[letter])),
    hasStar && el("span.star", {}, art("marker"), el("b", {}, starWord)),
    crowd(table, counts, (seat) => `${table.names[seat]}: ${note(seat)}`),
  );
}

function plate(table, frame, seat, isActive) {
  const hand = frame.hands[seat];
  const left = frame.pieces.sellers_left?.[seat];
  const fact = (count, noun) => el("span", {}, el("b", {}, count), ` ${noun}${count === 1 ? "" : "s"}`);
  const label = table.labels?.[seat] ?? "";
  return el(
    "div.plate",
    { "data-active": isActive },
    seller(table, seat),
    el(
      "div.who",
      {},
      el("div", {}, el("strong", {}, table.names[seat]), el("span.label", { title: label }, label)),
      el("div.facts", {}, fact(frame.tricks[seat], "trick"), left != null && fact(left, "seller"), fact(hand.length, "card")),
    ),
    el("span.points", { title: "Points in this deal, as it stands" }, plain(sum(frame.parts[seat]))),
    frame.laid[seat] && el("div.laid", {}, card(frame.laid[seat]), el("span", {}, "bastos")),
    seat !== table.seat && el("div.held", { "aria-hidden": hand[0] === "?" && "true" }, hand.map((name) => card(name))),
  );
}

function seats(table, frame, lingers) {
  const players = table.names.length;
  return PLACES[players].map(([x, y, cardX, cardY], place) => {
    const seat = (table.seat + place) % players;
    const move = (lingers ? frame.last : frame).trick[seat];
    const isWinner = lingers && frame.last.winner === seat;
    const isLed = !lingers && frame.led_by === seat;
    const spot = el("div.spot", { "data-won": isWinner, "data-led": isLed }, move && played(table, seat, move));
    const where = { "--x": x, "--y": y, "--card-x": cardX, "--card-y": cardY, "--column": (place - 0.5) / (players - 1) };
    const about = { "data-seat": seat, "data-own": place === 0, role: "group", "aria-label": table.names[seat] };
    return el("div.seat", { ...about, ...where }, plate(table, frame, seat, !lingers && frame.to_move === seat), spot);
  });
}

function hand(table, frame, turn) {
  const names = frame.hands[table.seat];
  $("hand").style.setProperty("--count", names.length);
  $("hand").style.setProperty("--per-row", names.length > 6 ? Math.ceil(names.length / 2) : 6);
  return names.map((name, place) => {
    const about = { "data-move": name, "--tilt": place - (names.length - 1) / 2 };
    if (!turn.legal) return card(name, "div", about);
    const isLegal = turn.legal.includes(name);
    // An illegal card can still be pressed, to hear why.
    const state = { "data-lit": isLegal, "aria-disabled": !isLegal && "true", tabindex: isLegal ? null : -1 };
    return card(name, "button", { ...about, ...state, onclick: (event) => turn.choose(name, event) });
  });
}

function lastTrick(table, last) {
  const moves = last.trick.map((move, seat) =>
    el("div", { "data-won": last.winner === seat }, played(table, seat, move), el("span", {}, table.names[seat])),
  );
  return [el("h2", {}, `Last trick: ${table.names[last.winner] ?? "nobody"} won`), el("div.moves", {}, moves)];
}

/** `turn` has the `prompt`, and may have `legal` with `choose`, more `buttons`, and `lingers` to keep a finished trick out. */
export function draw(table, frame, turn) {
  const deal = table.deals > 1 ? `Deal ${table.deal + 1} of ${table.deals}` : null;
  const trump = frame.has_trump ? `${capital(FRUITS[frame.trump])} is trump` : "No trump";
  const stage = turn.lingers ? `Trick ${frame.tricks_played}` : frame.stage;
  document.title = $("title").textContent = capital(table.game);
  $("stage").textContent = [deal, stage, trump].filter(Boolean).join(" · ");
  $("seats").dataset.players = table.names.length;
  $("seats").toggleAttribute("data-face-up", frame.hands.some((cards, seat) => seat !== table.seat && isCard(cards[0])));
  fill($("market"), frame.fruits.map((letter) => stall(table, frame, letter, turn)));
  fill($("seats"), seats(table, frame, turn.lingers));
  fill($("hand"), hand(table, frame, turn));
  const actions = (turn.legal ?? [])
    .filter((move) => !isCard(move))
    .map((move) => action(table, frame, move, { "data-move": move, "data-lit": true, onclick: (event) => turn.choose(move, event) }));
  fill($("actions"), actions, turn.buttons);
  fill($("prompt"), turn.prompt);
  fill($("last"), frame.last && lastTrick(table, frame.last)).hidden = !frame.last;
  refreshSheet();
}

export function clearTable() {
  for (const id of ["stage", "market", "seats", "prompt", "actions", "hand", "log"]) fill($(id));
  $("last").hidden = true;
}

/** `log` holds each move's sentences. Lines that are there already stay, so that a screen reader says only the new. */
export function drawLog(log) {
  const lines = log.flatMap((said) => said.map((text, place) => [text, place ? "p.outcome" : "p"]));
  const box = $("log");
  const kept = [...box.children].findIndex((line, place) => line.textContent !== lines[place]?.[0]);
  while (kept >= 0 && box.children.length > kept) box.lastChild.remove();
  box.append(...lines.slice(box.children.length).map(([text, spec]) => el(spec, {}, text)));
  toNewest();
}

const toNewest = () => ($("log").scrollTop = $("log").scrollHeight);
new ResizeObserver(toNewest).observe($("log"));

/** Pin a word on a card in the hand, or on a move's button. */
export function tag(move, text, kind) {
  const piece = [...$("place").querySelectorAll("[data-move]")].find((one) => one.dataset.move === move);
  piece?.append(el("span.tag", { "data-kind": kind }, text));
}

const seatPart = (seat, part) => $("seats").querySelector(`[data-seat="${seat}"] > ${part}`);

function glide(piece, end, direction, duration) {
  if (!piece || !end || !duration || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  const [here, there] = [piece, end].map((one) => one.getBoundingClientRect());
  const [x, y] = [there.x + there.width / 2 - here.x - here.width / 2, there.y + there.height / 2 - here.y - here.height / 2];
  const away = { transform: `translate(${x}px, ${y}px) scale(0.5)`, opacity: 0 };
  piece.animate([{}, away], { duration, direction, easing: "ease-in", fill: "both" });
}

/** Bring the last move in from its player. */
export function bringIn(table, frame, duration) {
  if (!isCard(frame.move) && frame.move !== "seller" && !frame.move?.startsWith("trump")) return;
  const from = frame.mover === table.seat ? $("hand") : seatPart(frame.mover, ".plate");
  glide(seatPart(frame.mover, ".spot").firstChild, from, "reverse", duration);
}

export function sweepUp(frame, duration) {
  const to = seatPart(frame.last.winner, ".plate") ?? $("market");
  for (const piece of $("seats").querySelectorAll(".spot > *")) glide(piece, to, "normal", duration);
}
