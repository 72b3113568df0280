// The form for a new table. Its choices all come from the server's menu.

import { $, capital, el, fill, offer } from "./page.js";

const form = $("lobby").querySelector("form");
const fields = form.elements;
let menu;

const game = () => menu.games.find((one) => one.name === fields.game.value);
const opponents = () => menu.opponents.map((label) => [label, label]);
const eachSeat = () => [...$("each-seat").querySelectorAll("select")];

function offerSeats(seat = fields.seat.value, labels = []) {
  const seats = [...Array(Number(fields.players.value)).keys()];
  offer(fields.seat, seats.map((one) => [one, ["First to play", "Second", "Third", "Fourth", "Fifth"][one]]), seat);
  const choice = (place) => offer(el("select"), opponents(), labels[place - 1] ?? fields.level.value);
  fill($("each-seat"), seats.slice(1).map((place) => el("label", {}, place === 1 ? "On your left" : `${place} to your left`, choice(place))));
}

function ruleField({ name, default: usual, low, high }, value = usual) {
  const label = capital(name.replaceAll("_", " "));
  if (typeof usual === "boolean") return el("label.check", { "data-rule": name }, el("input", { type: "checkbox", checked: value }), label);
  const inputs = [value].flat().map((number) => el("input", { type: "number", min: low, max: high, value: number, required: true, "aria-label": label }));
  return el("label", { "data-rule": name }, label, el("span.numbers", {}, inputs));
}

function offerGame(players = fields.players.value, rules = {}) {
  offer(fields.players, game().players.map((count) => [count, count]), players);
  fill($("house-rules"), game().options.map((option) => ruleField(option, rules[option.name])));
}

function chosenRules() {
  const read = (input) => (input.type === "checkbox" ? input.checked : Number(input.value));
  return Object.fromEntries(
    [...$("house-rules").children].map((field) => {
      const values = [...field.querySelectorAll("input")].map(read);
      return [field.dataset.rule, values.length > 1 ? values : values[0]];
    }),
  );
}

/** `sitDown` gets the choices, and throws if the server refuses them. */
export function setUpLobby(given, sitDown) {
  const { first } = (menu = given);
  fields.game.value = first.game;
  fields.length_of_play.value = first.match ? "match" : "deal";
  offer(fields.level, opponents(), first.opponents[0]);
  offerGame(first.players, first.rules);
  offerSeats(first.seat, first.opponents);

  form.onchange = ({ target }) => {
    if (target.name === "game") offerGame();
    if (["game", "players", "level"].includes(target.name)) offerSeats();
  };
  form.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);
  form.onsubmit = async (event) => {
    event.preventDefault();
    $("sit").disabled = true;
    try {
      await sitDown({
        game: fields.game.value,
        players: Number(fields.players.value),
        seat: Number(fields.seat.value),
        match: fields.length_of_play.value === "match",
        opponents: eachSeat().map((select) => select.value),
        rules: chosenRules(),
      });
    } catch (error) {
      fill($("lobby-fault"), error.message);
    }
    $("sit").disabled = false;
  };
}

export function openLobby(canCancel, message = "") {
  fill($("lobby-fault"), message);
  $("lobby-close").hidden = !canCancel;
  if (!$("lobby").open) $("lobby").showModal();
}

/** Which rules differ from the usual, in words. */
export function changedRules({ game: name, rules }) {
  const changed = menu.games.find((one) => one.name === name).options.filter((option) => `${rules[option.name]}` !== `${option.default}`);
  const words = changed.map((option) => `${option.name.replaceAll("_", " ")}: ${rules[option.name]}`);
  return words.length ? `House rules at this table: ${words.join("; ")}.` : "";
}

export const chosenGame = () => fields.game.value;
