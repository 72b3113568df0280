// A bot for either game over the line protocol: tindahan eval "exec:node examples/bot.js" random
// It reads one position a line and answers each with one line. Anything else goes to standard error.

const readline = require("node:readline");

const isCard = (move) => /^[BDMPR]\d+$/.test(move);
const rank = (card) => Number(card.slice(1));

function choose({ legal, now, seat, seed }) {
  const cards = legal.filter(isCard).sort((a, b) => rank(a) - rank(b));
  if (cards.length === 0) return legal[seed % legal.length]; // chance comes from `seed`, so results repeat

  if (now.phase === "lay") {
    const length = (card) => cards.filter((other) => other[0] === card[0]).length;
    return cards.sort((a, b) => length(a) - length(b))[0]; // Bastos: give up the shortest fruit
  }
  if (legal.includes("seller")) {
    const stall = now.sellers.map((placed) => placed["BDMPR".indexOf(now.led)]);
    const rival = Math.max(...stall.filter((_, other) => other !== seat));
    if (stall[seat] === rival || stall[seat] === rival - 1) return "seller";
  }
  if (now.led === null) return cards.at(-1);

  const power = (card) => (card[0] === now.trump ? 200 + rank(card) : card[0] === now.led ? 100 + rank(card) : 0);
  const best = Math.max(...now.trick.filter(isCard).map(power));
  return cards.findLast((card) => power(card) > best) ?? cards[0];
}

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const position = JSON.parse(line);
  console.log(JSON.stringify({ id: position.id, move: choose(position) }));
});
