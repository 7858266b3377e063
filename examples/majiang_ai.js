// Seats kobalab's rule-based majiang-ai at a table of mjenv's:
//
//   npm install @kobalab/majiang-ai@1.0.13 @kobalab/majiang-core
//   mjenv eval riichi --agent "mjai:node examples/majiang_ai.js" --opponent ppo_v2 --deals 800
//
// It turns each mjai event into a message of majiang-core, and each reply back into an event.
const { createInterface } = require("node:readline");
const { rule, Shoupai } = require("@kobalab/majiang-core");
const Player = require("@kobalab/majiang-ai");

const HONOURS = "ESWNPFC";
const FROM = ["", "+", "=", "-"]; // These mark a claimed tile by how many seats on its discarder sits.

// majiang-core writes the suit first, and a red five as 0.
function theirs(name) {
  if (HONOURS.includes(name)) return `z${HONOURS.indexOf(name) + 1}`;
  return name[1] + (name.endsWith("r") ? 0 : name[0]);
}

function ours([suit, rank]) {
  if (suit === "z") return HONOURS[rank - 1];
  return rank === "0" ? `5${suit}r` : rank + suit;
}

function meldOf({ actor, target, pai, consumed }) {
  const held = consumed.map(theirs);
  const claimed = target === undefined ? "" : theirs(pai)[1] + FROM[(target - actor + 4) % 4];
  const ranks = held.map((tile) => tile[1]).sort().reverse();
  return Shoupai.valid_mianzi(held[0][0] + ranks.join("") + claimed);
}

// The tiles of a meld that came from the hand: those that no mark follows.
const heldIn = (meld) => meld.match(/\d(?![-+=])/g).map((rank) => ours(meld[0] + rank));
const kindOf = (name) => name.replace("r", "");

class Seat {
  constructor(id) {
    this.id = id;
    this.player = new Player();
    const rules = rule({ ダブル役満あり: false }); // Tenhou has no double yakuman.
    this.player.action({ kaiju: { id, rule: rules, title: "", player: ["", "", "", ""], qijia: 0 } });
  }

  wind(seat) {
    return (seat - this.dealer + 4) % 4;
  }

  deal(event) {
    Object.assign(this, { dealer: event.oya, pungs: {}, last: event });
    const seats = [0, 1, 2, 3].map((wind) => (event.oya + wind) % 4);
    const hand = new Shoupai(event.tehais[this.id].map(theirs)).toString();
    return {
      zhuangfeng: HONOURS.indexOf(event.bakaze),
      jushu: event.oya,
      changbang: event.honba,
      lizhibang: event.kyotaku,
      defen: seats.map((seat) => event.scores[seat]),
      baopai: theirs(event.dora_marker),
      shoupai: seats.map((seat) => (seat === this.id ? hand : "")),
    };
  }

  message(event) {
    const l = this.wind(event.actor);
    switch (event.type) {
      case "start_kyoku":
        return { qipai: this.deal(event) };
      case "dora":
        return { kaigang: { baopai: theirs(event.dora_marker) } };
      case "tsumo": {
        const draw = { l, p: event.actor === this.id ? theirs(event.pai) : "" };
        return this.last.type.endsWith("kan") ? { gangzimo: draw } : { zimo: draw };
      }
      case "dahai": {
        const marks = (event.tsumogiri ? "_" : "") + (this.last.type === "reach" ? "*" : "");
        return { dapai: { l, p: theirs(event.pai) + marks } };
      }
      case "pon":
        this.pungs[kindOf(event.pai)] = meldOf(event);
        return { fulou: { l, m: meldOf(event) } };
      case "chi":
      case "daiminkan":
        return { fulou: { l, m: meldOf(event) } };
      case "ankan":
        return { gang: { l, m: meldOf(event) } };
      case "kakan":
        return { gang: { l, m: this.pungs[kindOf(event.pai)] + theirs(event.pai)[1] } };
    }
  }

  move({ hule, dapai, fulou, gang, daopai }, { type, actor: target, pai }) {
    if (hule) return { type: "hora", target, pai };
    if (dapai) {
      this.discard = { type: "dahai", pai: ours(dapai), tsumogiri: dapai.includes("_") };
      return dapai.includes("*") ? { type: "reach" } : this.discard;
    }
    if (fulou) {
      const consumed = heldIn(fulou);
      const isAlike = kindOf(consumed[0]) === kindOf(pai);
      return { type: isAlike ? ["pon", "daiminkan"][consumed.length - 2] : "chi", target, pai, consumed };
    }
    if (gang && /[-+=]/.test(gang)) return { type: "kakan", pai: ours(gang[0] + gang.at(-1)) };
    if (gang) return { type: "ankan", consumed: heldIn(gang) };
    return { type: daopai && type === "tsumo" ? "ryukyoku" : "none" };
  }

  // Gives the reply to an event, if it asks for one.
  hear(event) {
    const isAsked = event.can_act !== false;
    const message = this.message(event);
    let reply = {};
    if (message) this.player.action(message, isAsked ? (given = {}) => (reply = given) : undefined);
    if (event.type !== "dora") this.last = event;
    if (!isAsked) return undefined;
    // A riichi and its discard are one reply of majiang-ai's, and two of mjai's.
    return { actor: this.id, ...(event.type === "reach" ? this.discard : this.move(reply, event)) };
  }
}

let seat;
createInterface({ input: process.stdin }).on("line", (line) => {
  const event = JSON.parse(line);
  if (event.type === "start_game") seat = new Seat(event.id);
  const reply = seat.hear(event);
  if (reply) console.log(JSON.stringify(reply));
});
