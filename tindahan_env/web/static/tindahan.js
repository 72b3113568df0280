// Tindahan on the page: the words for its moves, the prompt, and what a stall shows.

import { counted, el } from "./page.js";

export default {
  moveWords: { trump: (fruit) => `Marker to ${fruit}`, seller: () => "Place a seller" },
  buttonWords: { trump: "Trump" },

  /** `led` is the led fruit's name, if there is one. */
  prompt({ offers, led }) {
    if (!led) return offers("trump") ? "Your lead. Play a card, or move the marker." : "Your lead. Play any card.";
    return `The led fruit is ${led}. Play a card${offers("seller") ? ", or place a seller" : ""}.`;
  },

  market({ sellers, prizes }, rules, fruit, isTrump) {
    const [first, second] = rules[isTrump ? "marker_prizes" : "stall_prizes"];
    const about = { title: "For the most sellers, and the second most" };
    return {
      kind: "stall",
      counts: sellers.map((row) => row[fruit]),
      note: (seat) => `${counted(sellers[seat][fruit], "seller")}, taking ${prizes[seat][fruit]}`,
      price: el("span.price", about, first, el("small", {}, ` / ${second}`)),
    };
  },
};
