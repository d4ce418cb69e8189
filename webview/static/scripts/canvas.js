// The org chart. The server draws the cards, and this places them.

import { CARD, circle, rows } from "./chart_shapes.js";
import { letCardsBeDragged } from "./dragging.js";
import { toast } from "./notices.js";
import { browserStore } from "./storage.js";
import { boxOf, onFind, viewport } from "./viewport.js";

const FAR = 0.3; // no word can be read from further out
const STACKS = [1, 2, 3, 4, 6, 9, 14, 20, 40];
const stage = document.getElementById("canvas"), plane = document.getElementById("plane");
let shape = browserStore.getItem("shape") ?? "rows", nodes = [], drawn, tallest;

const view = viewport(stage, {
  largestFit: 1.25,
  ignores: (event) => event.type === "mousedown" && stage.matches("[data-may-move]") && event.target.closest(".agent"),
  draw() {
    const { x, y, k } = view.transform;
    plane.style.transform = `translate(${x}px, ${y}px) scale(${k})`;
    plane.querySelector("path").style.strokeWidth = Math.max(1.5, 0.7 / k);
    plane.toggleAttribute("data-far", k < FAR);
  },
});
const box = () => boxOf(nodes, CARD.width / 2 + 10, CARD.height / 2);

function arrange(smoothly) {
  const cards = [...plane.querySelectorAll(".agent")];
  const root = d3.stratify().id((card) => card.id).parentId((card) => card.dataset.superior)(cards);
  nodes = root.descendants();
  const key = [shape, stage.clientWidth, ...cards.map((card) => card.id + card.dataset.superior)].join();
  const place = (high) => (shape === "circle" ? circle(root, high, stage.clientHeight > stage.clientWidth ? 1.5 : 0.7) : rows(root, high));
  if (key !== drawn) { // the lowest stacks with which it is large enough, or else as large as it gets
    const scales = STACKS.map((high) => (place(high), Math.min(view.scaleFor(box()), shape === "circle" ? FAR : 0.9)));
    tallest = STACKS[scales.indexOf(Math.max(...scales))];
  }
  plane.querySelector("path").setAttribute("d", place(tallest));
  for (const { data: card, x, y } of nodes) if (!card.matches("[data-held]")) card.style.translate = `${x}px ${y}px`;
  if (key !== drawn && !view.isMoved) view.fit(box(), smoothly);
  drawn = key;
  plane.style.visibility = "visible";
  requestAnimationFrame(() => requestAnimationFrame(() => cards.forEach((card) => (card.dataset.placed = ""))));
  for (const button of document.querySelectorAll("[data-shape]")) button.ariaPressed = button.dataset.shape === shape;
}

function goTo(node) {
  view.isMoved = true;
  view.centre(node, Math.max(view.transform.k, 1), true);
}

function find(typed) {
  const name = (node) => node.data.dataset.name.toLowerCase(), wanted = typed.trim().toLowerCase();
  const node = nodes.find((each) => name(each) === wanted) ?? nodes.find((each) => name(each).includes(wanted));
  if (!node) return toast(`Nobody is called ${typed}.`, true);
  goTo(node);
  node.data.focus({ preventScroll: true });
}

document.getElementById("shapes").onclick = ({ target }) => {
  browserStore.setItem("shape", (shape = target.closest("button")?.dataset.shape ?? shape));
  view.isMoved = false;
  arrange(true);
};
document.getElementById("fit").onclick = () => view.fit(box(), true);
onFind(find);
plane.addEventListener("keyup", ({ key, target }) => key === "Tab" && goTo(nodes.find((node) => node.data === target)));
plane.addEventListener("click", (event) => {
  if (view.transform.k >= FAR || !event.detail || event.defaultPrevented) return;
  event.preventDefault();
  goTo(nodes.find((node) => node.data.contains(event.target)));
});
document.addEventListener("refreshed", () => arrange(true));
new ResizeObserver(() => arrange(false)).observe(stage);
letCardsBeDragged(stage, view, () => nodes, () => arrange(true));
