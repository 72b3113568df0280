// What all of the page's parts use. Text only ever enters the page as text nodes.

export const $ = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (key === "onclick") element.addEventListener("click", value);
    else if (key.startsWith("--")) element.style.setProperty(key, value);
    else if (value !== false && value != null) element.setAttribute(key, value);
  }
  return fill(element, children);
}

/** Replace an element's children. Lists are flattened, and false and null are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return element;
}

/** `el("p.note.wide", {attributes}, ...children)` */
export function el(spec, attributes = {}, ...children) {
  const [tag, ...classes] = spec.split(".");
  return filled(document.createElement(tag), { class: classes.join(" ") || null, ...attributes }, children);
}

export const svg = (tag, attributes, ...children) => filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** A drawing from art.svg. */
export const art = (name, kind = name) => svg("svg", { class: kind, "aria-hidden": true }, svg("use", { href: `#${name}` }));

/** Fill a select with [value, text] pairs, and keep or set its choice if that is among them. */
export function offer(select, pairs, wanted = select.value) {
  fill(select, pairs.map(([value, text]) => el("option", { value }, text)));
  if (pairs.some(([value]) => `${value}` === `${wanted}`)) select.value = wanted;
  return select;
}

let waitingFor = 0; // requests

/** While a reply is slow, say why if the server knows. */
async function explainDelay() {
  const { cause } = waitingFor ? await fetch("/api/delay").then((reply) => reply.json(), () => ({})) : {};
  fill($("delay"), cause);
  $("delay").togglePopover(Boolean(cause && waitingFor));
}

/** GET, or with a body POST. A refusal throws, with the server's words and `status`. */
export async function ask(path, body, method = body === undefined ? "GET" : "POST") {
  const isFile = body instanceof Blob;
  const headers = { "Content-Type": isFile ? "application/octet-stream" : "application/json" };
  const asking = setInterval(explainDelay, 1000);
  waitingFor++;
  const response = await fetch(`/api/${path}`, { method, headers, body: isFile ? body : JSON.stringify(body) }).catch(() => null);
  clearInterval(asking);
  if (!--waitingFor) $("delay").togglePopover(false);
  if (!response) throw new Error("The server does not answer. Start tindahan serve again, and your game will go on where it stands.");
  const reply = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw Object.assign(new Error(reply.error), { status: response.status });
  return reply;
}

let noticeTimer;
export function notify(text) {
  clearTimeout(noticeTimer);
  fill($("notice"), text).hidden = !text;
  noticeTimer = setTimeout(() => ($("notice").hidden = true), 4000 + 40 * text.length);
}

/** The browser's storage, which its settings may deny. */
export function stored(key, value) {
  try {
    return value === undefined ? localStorage.getItem(key) : localStorage.setItem(key, value);
  } catch {
    return null;
  }
}

export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const plain = (number) => `${number}`.replace("-", "−");

/** What follows a figure: its 95% interval, from its standard error. */
export const plusMinus = (error) => `\u00a0±\u00a0${(1.96 * error).toFixed(1)}`;

export const percent = (share) => `${(100 * share).toFixed(0)}%`;

/** A stored time, in the browser's own zone and language. */
export function dated(time, withHour = true) {
  const date = new Date(time ?? NaN);
  return isNaN(date) ? "" : date.toLocaleString([], { dateStyle: "medium", timeStyle: withHour ? "short" : undefined });
}

export const waiting = (text, done, of) => el("p.waiting", {}, text, el("progress", of ? { value: done, max: of } : {}));

/** Scroll no further than it takes, as on a phone, where the panels are below the table. */
export const reveal = (element) => element.scrollIntoView({ block: "nearest" });

export function signed(number, digits = 0) {
  const rounded = Number(number.toFixed(digits));
  return (rounded > 0 ? "+" : "") + plain(rounded.toFixed(digits));
}
