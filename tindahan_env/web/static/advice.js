// A hint, as a table of moves, as tags on the cards, and in the prompt.

import { tag } from "./draw.js";
import { $, el, fill, percent, plusMinus, signed } from "./page.js";
import { inWords, spelledOut } from "./pieces.js";

/** In a guided deal only the best move is tagged, and the prompt stays. */
export function drawAdvice({ moves, why }, isGuided) {
  const [best] = moves;
  if (isGuided) {
    fill($("advice"), el("h2", {}, `★ ${inWords(best.move)}`), el("p", {}, spelledOut(why)));
    return tag(best.move, "★", "best");
  }
  const others = moves.slice(1).filter(({ close }) => close).length;
  const inMatch = "win" in best;
  const heads = ["Move", "Expected margin", ...(inMatch ? ["Wins the match"] : [])];
  const rows = moves.map(({ move, value, error, close, win, win_error: winError }) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, inWords(move), close && others > 0 && " ="),
      el("td", {}, signed(value, 1), el("small", {}, plusMinus(error))),
      inMatch && el("td", {}, `${(100 * win).toFixed(1)}%`, el("small", {}, plusMinus(100 * winError))),
    ),
  );
  fill(
    $("advice"),
    el("p", {}, spelledOut(why)),
    el("table", {}, el("thead", {}, el("tr", {}, heads.map((head) => el("th", { scope: "col" }, head)))), el("tbody", {}, rows)),
    el("p.note", {}, `Your margin is your points in this deal, less the others' average. Each ± is a 95% interval.${others ? " The moves marked = are too close to tell apart." : ""}`),
  );
  moves.forEach(({ move, value, win }, rank) => tag(move, `${rank ? "" : "★ "}${inMatch ? percent(win) : signed(value, 1)}`, rank ? "value" : "best"));
  const doubt = others ? ` Another ${others === 1 ? "move" : `${others} moves`} may be as good.` : "";
  fill($("prompt"), `Hint: ${inWords(best.move).toLowerCase()}.${doubt}`);
}
