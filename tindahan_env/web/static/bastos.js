// Bastos on the page: the words for its moves, the prompt, and what a crate shows.

import { counted, el, signed } from "./page.js";

export default {
  moveWords: {
    raise: (fruit) => `Raise ${fruit}`,
    lower: (fruit) => `Lower ${fruit}`,
    declare: () => "Declare trump",
    decline: () => "Decline",
  },
  buttonWords: { raise: "+1", lower: "−1" },

  /** `led` and `own` are the names of the led fruit and of the fruit that the person has just played. */
  prompt({ offers, led, own, hasLaid }) {
    if (offers("declare")) return `Make ${own} trump for the rest of the deal?`;
    if (offers("raise") || offers("lower")) return "You led your bastos fruit. Raise or lower a value.";
    if (!hasLaid) return "Lay a card face down. Its fruit will never win for you.";
    return led ? `The led fruit is ${led}. Play a card.` : "Your lead. Play any card.";
  },

  market({ values, won }, rules, fruit) {
    const about = { title: "For each card won", "data-sign": Math.sign(values[fruit]) };
    return {
      kind: "crate",
      counts: won.map((row) => row[fruit]),
      note: (seat) => `${counted(won[seat][fruit], "card")} won`,
      price: el("span.price", about, signed(values[fruit])),
    };
  },
};
