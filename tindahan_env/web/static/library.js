// A file of records as a list: the person's own, or one that they open.
// The place holds the `file` as the server knows it, its `name`, and the `agent`, `order` and `page` that are shown.
// It may also have the `line` and `seat` of a deal to go back to, and until the server has it all, the `upload` itself.

import { $, ask, capital, counted, dated, el, fill, notify, offer, plain, signed, waiting } from "./page.js";
import { amend, register, visit } from "./places.js";
import { PERSON, knowOpponents, labelIn, openDeal } from "./viewer.js";

const OWN = { file: "own", name: "Your deals", agent: PERSON, order: "newest", page: 1 };
const ORDERS = [["newest", "Newest first"], ["file", "Oldest first"], ["worst", "Worst first"], ["best", "Best first"]];
let list = null;
let sizes; // of a piece of an upload, and of the largest

const named = (name) => (name === PERSON ? "You" : labelIn(list, name));

function result({ totals, seat, match, deals }) {
  const ahead = totals.filter((total) => total > totals[seat]).length;
  const isShared = totals.filter((total) => total === totals[seat]).length > 1;
  if (match && deals.length === 1) return `Deal ${deals[0].deal + 1}`;
  if (match && deals.length < totals.length) return `${deals.length} of ${totals.length} deals`;
  return `${isShared ? "Joint " : ""}${ahead ? ["second", "third", "fourth", "fifth"][ahead - 1] : isShared ? "first" : "won"}`;
}

function figures(scores, margin, seat) {
  const points = scores.map((score, one) => el(list.agent && one === seat ? "b" : "span", {}, plain(score)));
  return [el("span.scores", { title: "The points, by seat" }, points), list.agent && el("span.margin", { "data-sign": Math.sign(margin) }, el("small", {}, "margin "), signed(margin, 1))].filter(Boolean);
}

function row(game) {
  const { seat, deals, match, agents } = game;
  const opening = ({ line }) => ({ "data-line": line, "data-seat": seat, onclick: () => openDeal(list, { line, seat }) });
  const others = [...new Set(agents.filter((_, one) => !list.agent || one !== seat))].map(named).join(", ");
  const [first, last] = [deals[0], deals.at(-1)].map((deal) => dated(deal.played_at, false));
  const where = (first === last ? dated(deals.at(-1).played_at) : `${first} to ${last}`) || `Line ${deals[0].line}`;
  const title = `${capital(game.game)}${match ? " match" : ""}${Object.keys(game.rules).length ? ", house rules" : ""}`;
  const about = el("span.about", {}, el("b", {}, list.agent ? `${capital(result(game))} · ` : "", title), el("small", {}, list.agent ? `${where} · seat ${seat} · against ${others}` : `${where} · ${others}`));
  const head = el("button.deal", opening(deals[0]), about, figures(game.totals, game.margin, seat));
  const part = (deal) => el("button.deal.part", opening(deal), el("span.about", {}, `Deal ${deal.deal + 1}`), figures(deal.scores, deal.margin, seat));
  return el("li", { "data-match": match }, head, deals.length > 1 && deals.map(part));
}

function clear(note) {
  fill($("deals"));
  fill($("library-note"), note);
  $("sorting").hidden = $("paging").hidden = true;
}

function draw({ deals, agents, fault, page, pages, rows }) {
  const empty = list.file === OWN.file ? "You have finished no deal yet. Each one that you finish will be listed here." : "The file holds no records. Choose a .jsonl file with a deal on each line.";
  fill($("library-note"), el("p.note", {}, deals ? counted(deals, "deal") : empty), fault && el("p.fault", {}, fault));
  offer($("agent"), [["", "Everyone"], ...[...new Set([...agents, list.agent])].filter(Boolean).map((label) => [label, named(label)])], list.agent);
  offer($("order"), list.agent ? ORDERS : ORDERS.slice(0, 2), list.order);
  fill($("deals"), rows.map(row));
  Object.assign($("page"), { max: pages, value: page });
  fill($("pages"), pages);
  [$("sorting").hidden, $("paging").hidden] = [!deals, pages < 2];
  [$("page-before").disabled, $("page-after").disabled] = [page === 1, page === pages];
}

async function load(changes) {
  const { line = "", seat = "" } = list;
  const asked = (list = { ...list, ...changes, line: undefined });
  amend(list);
  $("library").setAttribute("aria-busy", true);
  try {
    const reply = await ask(`files/${list.file}?${new URLSearchParams({ agent: list.agent, order: list.order, page: list.page, line, seat })}`);
    if (list !== asked) return;
    amend({ page: (list.page = reply.page) });
    draw(reply);
    [...$("deals").querySelectorAll(`[data-line="${line}"]`)].findLast((deal) => !list.agent || deal.dataset.seat === `${seat}`)?.focus();
  } catch (error) {
    if (list !== asked) return;
    clear(el("p.fault", {}, error.message));
  }
  $("library").setAttribute("aria-busy", false);
}

/** The server takes a file in pieces. After a reload, this starts again. */
async function send(file) {
  const [asked, piece] = [list, sizes.largest_file];
  const { id } = await ask("files", {});
  for (let start = 0; start < file.size && list === asked; start += piece) {
    clear(waiting("Reading the deals…", start, file.size));
    const bytes = await file.slice(start, start + piece).arrayBuffer().catch(() => Promise.reject(new Error(`The browser can no longer read ${file.name}. Choose it again.`)));
    await ask(`files/${id}`, new Blob([bytes]));
  }
  if (list !== asked) return ask(`files/${id}`, undefined, "DELETE");
  clear(waiting("Listing the deals…"));
  await load({ file: id, upload: null });
}

function show({ view, ...place }) {
  list = { ...OWN, ...place };
  fill($("library-title"), list.name);
  $("own-deals").hidden = list.file === OWN.file;
  clear(waiting("Reading the deals…"));
  return list.upload ? send(list.upload).catch((error) => clear(el("p.fault", {}, error.message))) : load();
}

async function openFile(file) {
  if (file.size > sizes.largest_library) return notify(`${file.name} is over ${sizes.largest_library / 1e6} MB. Split it, and open a part.`);
  await visit({ view: "records", file: null, upload: file, name: file.name, agent: "", order: "file" });
}

function turnTo(page) {
  load({ page: Math.max(1, Math.floor(page) || 1) });
  scrollTo(0, 0);
}

export function setUpLibrary(menu) {
  knowOpponents(menu.labels);
  sizes = menu;
  register("records", { show, leave: () => (list = null), screen: "library" });
  $("open-file").onclick = () => $("file").click();
  $("file").onchange = async () => {
    await openFile($("file").files[0]);
    $("file").value = "";
  };
  $("agent").onchange = () => load({ agent: $("agent").value, page: 1, order: $("agent").value || list.order === "newest" ? list.order : "file" });
  $("order").onchange = () => load({ order: $("order").value, page: 1 });
  $("page").onchange = () => turnTo(Number($("page").value));
  $("page-before").onclick = () => turnTo(list.page - 1);
  $("page-after").onclick = () => turnTo(list.page + 1);
}
