// Bastos on the page: the words for its moves and options, the prompt, the guided deal, and what a crate shows.

import { counted, el, signed } from "./page.js";

export default {
  moveWords: {
    raise: (fruit) => `Raise ${fruit}`,
    lower: (fruit) => `Lower ${fruit}`,
    declare: () => "Declare trump",
    decline: () => "Decline",
  },
  buttonWords: { raise: "+1", lower: "−1" },
  starWord: "trump",

  options: {
    start_value: ["Starting value", "What a card of each fruit is worth when the deal begins."],
    trump_cost: ["Cost of trump", "How far a fruit's value falls when it is declared trump."],
  },

  /** `led` and `own` are the names of the led fruit and of the fruit that the person has just played. */
  prompt({ offers, led, own, hasLaid }) {
    if (offers("declare")) return `Make ${own} trump for the rest of the deal?`;
    if (offers("raise") || offers("lower")) return "You led your bastos fruit. Raise or lower a value.";
    if (!hasLaid) return "Lay a card face down. Its fruit will never win for you.";
    return led ? `The led fruit is ${led}. Play a card.` : "Your lead. Play any card.";
  },

  /** Each lesson is taught once, at the first turn where it applies. */
  lessons: ({ offers, led, own, trump, canFollow, holdsTrump, holdsBastos, isTrumped, hasLaid, bastos, frame }) => {
    const isDeciding = offers("declare") || offers("raise") || offers("lower");
    const isPlaying = hasLaid && !isDeciding;
    let following = `The highest wins all the cards${trump && trump !== led ? ", unless someone plays a trump" : ""}. A player's bastos fruit never wins.`;
    if (isTrumped) following = "A trump has been played, so you cannot win this trick.";
    if (led === bastos) following = "It is your bastos fruit, so you cannot win this trick.";
    return [
      [true, "Score points by winning cards. Each is worth its fruit's value, which is on its sign and changes as you play."],
      [!hasLaid, "First lay a card face down. Its fruit becomes your bastos fruit: its value rises by 1, up to 3, but it never wins a trick for you. A fruit in which you are weak is a good choice."],
      [isDeciding && !offers("declare"), `You led your bastos fruit, so you change one value by 1.${offers("raise") ? " You may raise a fruit that you will win." : ""}${offers("lower") ? " You may lower a fruit that the others have won." : ""}`],
      [offers("declare"), `You could not follow, and ${own} is nobody's bastos fruit, so you may make it trump. It would beat every other fruit for the rest of the deal.`],
      [isPlaying && led && canFollow, `The first card of this trick is a ${led}, so you must play one too. ${following}`],
      [isPlaying && led && !canFollow, `You have no ${led}, so you may play any card. ${holdsTrump ? "The highest trump wins the trick, and you hold a trump." : "The winner of the trick gets it, so mind its value."}`],
      [isPlaying && !led, `You lead, so any card will do.${holdsBastos ? ` If you lead ${bastos}, your bastos fruit, you cannot win, but you change a value.` : ""}`],
      [isPlaying && trump, `The star shows that ${trump} is trump. It now beats every other fruit.`],
      [isPlaying && frame.last, "The counts under each fruit show who has won its cards. They score at the fruit's last value, even if that is below zero."],
    ];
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
