// Tindahan on the page: the words for its moves and options, the prompt, the guided deal, and what a stall shows.

import { counted, el } from "./page.js";

export default {
  moveWords: { trump: (fruit) => `Marker to ${fruit}`, seller: () => "Place a seller" },
  buttonWords: { trump: "Marker" },
  starWord: "marker",

  options: {
    abstain_bonus: ["Abstainer bonus", "A player with no trick and no seller scores as much as the best of the others."],
    all_stalls: ["All five stalls", "The marker may also go to a fruit that has no cards. Nothing is trump then."],
    sellers: ["Sellers", "How many each player has."],
    ranks: ["Ranks", "The highest card of each fruit, which is also the size of a hand."],
    trick_points: ["Points for a trick", "What each trick that you win scores."],
    card_penalty: ["Cost of a card left", "What each card in your hand costs at the end."],
    stall_prizes: ["Stall prizes", "For the most sellers on a stall, and the second most."],
    marker_prizes: ["Marker prizes", "The same, on the stall that has the marker at the end."],
  },

  /** `led` is the led fruit's name, if there is one. */
  prompt({ offers, led }) {
    if (!led) return offers("trump") ? "Your lead. Play a card, or move the marker." : "Your lead. Play any card.";
    return `The led fruit is ${led}. Play a card${offers("seller") ? ", or place a seller" : ""}.`;
  },

  /** Each lesson is taught once, at the first turn where it applies. */
  lessons: ({ offers, led, trump, canFollow, holdsTrump, isTrumped, rules, frame, seat }) => [
    [true, `Score points by winning tricks, ${rules.trick_points} each, and by having the most sellers on the stalls. In each trick everyone acts once.`],
    [led && canFollow, `The first card of this trick is a ${led}, so any card that you play must be one too. ${isTrumped ? "A trump has been played, so you cannot win this trick." : trump && trump !== led ? "The highest wins, unless someone plays a trump." : "The highest wins."}`],
    [offers("seller"), `Instead of a card, you may put a seller on the ${led} stall. You cannot win the trick then, and each card that you still hold at the end costs ${rules.card_penalty}.`],
    [led && !canFollow, `You have no ${led}, so you may play any card. ${holdsTrump ? "The highest trump wins the trick, and you hold a trump." : "You hold no trump, so you cannot win this trick."}`],
    [offers("trump"), `You lead, so any card will do. Instead you may move the marker to another stall, which changes trump. The stall under the marker pays ${rules.marker_prizes.join(" and ")}.`],
    [trump, `The star is the marker. It stands on ${trump}, so ${trump} is trump, and beats every other fruit.`],
    [frame.pieces.sellers.flat().some(Boolean), `At the end each stall pays ${rules.stall_prizes.join(" and ")} for the most and second most sellers, or ${rules.marker_prizes.join(" and ")} under the marker. Tied players share.`],
    [rules.abstain_bonus && !frame.tricks[seat] && frame.pieces.sellers_left[seat] === rules.sellers, "If you win no trick and place no seller, you have abstained, and score as much as the best of the others. It is a way out with a weak hand."],
    [frame.hands.some((hand) => hand.length <= 3), `The deal ends with the trick in which a hand runs out. You hold ${counted(frame.hands[seat].length, "card")}.`],
  ],

  market({ sellers, prizes }, rules, fruit, hasStar) {
    const [first, second] = rules[hasStar ? "marker_prizes" : "stall_prizes"];
    const about = { title: "For the most sellers, and the second most" };
    return {
      kind: "stall",
      counts: sellers.map((row) => row[fruit]),
      note: (seat) => `${counted(sellers[seat][fruit], "seller")}, taking ${prizes[seat][fruit]}`,
      price: el("span.price", about, first, el("small", {}, `/${second}`)),
    };
  },
};
