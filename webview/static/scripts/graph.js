// The wiki as a graph, on one canvas, which stays quick with thousands of pages.

import { api, send } from "./api.js";
import { element, toast } from "./notices.js";
import { boxOf, onFind, viewport } from "./viewport.js";

const MOST_LABELS = Math.round(innerWidth / 16), MOST_NEIGHBOURS = 60, REACH = 22;
const stage = document.getElementById("graph"), canvas = stage.querySelector("canvas"), panel = document.getElementById("chosen");
const pen = canvas.getContext("2d");
const web = await send("GET", `${api}/kb/graph`);
// A generated page's title is a path, whose end says enough. In any other a slash may be part of a word.
const labelOf = ({ title, kind }) => (!["note", "research"].includes(kind) && title.split("/").filter(Boolean).at(-1)) || title;
const nodes = web.pages.map(([title, kind]) => ({ title, kind, near: new Set() }));
const links = web.links.map(([source, target]) => ({ source: nodes[source], target: nodes[target] }));
for (const { source, target } of links) source.near.add(target), target.near.add(source);
const byWeight = nodes.toSorted((one, other) => other.near.size - one.near.size);
const radius = (node) => Math.min(4 + 1.5 * Math.sqrt(node.near.size), 18);
let chosen, isDue, colours;

const view = viewport(canvas, { largestFit: 1.6, draw: redraw });
const fit = (smoothly) => nodes.length && view.fit(boxOf(nodes, 40, 24), smoothly);
const focus = (smoothly) => view.centre(chosen, Math.max(view.transform.k, 1.1), smoothly);
const isTall = stage.clientHeight > stage.clientWidth;
d3.forceSimulation(nodes).alphaDecay(nodes.length > 500 ? 0.06 : 0.035)
  .force("links", d3.forceLink(links).distance(55))
  .force("apart", d3.forceManyBody().strength(nodes.length > 500 ? -60 : -220).theta(1.2))
  .force("x", d3.forceX().strength(isTall ? 0.12 : 0.04))
  .force("y", d3.forceY().strength(isTall ? 0.04 : 0.1))
  .on("tick", () => (view.isMoved ? redraw() : chosen ? focus(false) : fit(false)))
  .on("end", () => (stage.dataset.settled = ""));

function redraw() {
  isDue ||= requestAnimationFrame(() => {
    isDue = false;
    const { x, y, k } = view.transform, [width, height] = [canvas.clientWidth, canvas.clientHeight];
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, width, height);
    for (const node of nodes) Object.assign(node, { left: node.x * k + x, top: node.y * k + y, size: Math.max(radius(node) * Math.min(k, 1.3), 1.6) });
    const isSeen = (node) => node.left > -20 && node.left < width + 20 && node.top > -20 && node.top < height + 20;
    const isLit = (node) => !chosen || node === chosen || chosen.near.has(node);
    drawLinks(links.filter(({ source, target }) => isSeen(source) || isSeen(target)), colours.ink, chosen ? 0.06 : nodes.length > 500 ? 0.08 : 0.17, 1);
    drawLinks(links.filter(({ source, target }) => source === chosen || target === chosen), colours.accent, 0.9, 1.5);
    for (const node of nodes.filter(isSeen)) {
      Object.assign(pen, { globalAlpha: isLit(node) ? 1 : 0.2, fillStyle: colours[node.kind] });
      pen.beginPath();
      pen.arc(node.left, node.top, node.size + 3 * (node === chosen), 0, 2 * Math.PI);
      pen.fill();
    }
    drawLabels([chosen, ...byWeight.filter((node) => node !== chosen)].filter((node) => node && isSeen(node) && isLit(node)));
  });
}

function drawLinks(some, strokeStyle, globalAlpha, lineWidth) {
  Object.assign(pen, { strokeStyle, globalAlpha, lineWidth });
  for (const { source, target } of some) { // one long path would cost far more to rasterise
    pen.beginPath();
    pen.moveTo(source.left, source.top);
    pen.lineTo(target.left, target.top);
    pen.stroke();
  }
}

// The best linked first, and none over another.
function drawLabels(some) {
  Object.assign(pen, { globalAlpha: 1, font: `500 11.5px ${colours.font}`, textAlign: "center", fillStyle: colours.ink, strokeStyle: colours.page, lineWidth: 3.5, lineJoin: "round" });
  const taken = [];
  for (const node of some.slice(0, 4 * MOST_LABELS)) {
    const text = labelOf(node).slice(0, 28);
    const label = { x: node.left, y: node.top + node.size + 14, half: (node.half ??= pen.measureText(text).width / 2 + 4) };
    if (taken.some((other) => Math.abs(other.x - label.x) < other.half + label.half && Math.abs(other.y - label.y) < 16)) continue;
    pen.strokeText(text, label.x, label.y);
    pen.fillText(text, label.x, label.y);
    if (taken.push(label) === MOST_LABELS) return;
  }
}

function choose(node) {
  chosen = node;
  panel.hidden = !node;
  history.replaceState(null, "", node ? `?title=${encodeURIComponent(node.title)}` : location.pathname);
  redraw();
  if (!node) return;
  panel.querySelector("h2").textContent = node.title;
  panel.querySelector("a").href = stage.dataset.page + encodeURIComponent(node.title);
  const chip = (other) => element("button", { className: "chip", textContent: other.title, onclick: () => choose(other) });
  panel.querySelector(".marks").replaceChildren(...[...node.near].slice(0, MOST_NEIGHBOURS).map(chip));
  focus(true);
}

function find(typed) {
  const wanted = typed.trim().toLowerCase();
  const node = nodes.find((each) => each.title.toLowerCase() === wanted) ?? byWeight.find((each) => each.title.toLowerCase().includes(wanted));
  node ? choose(node) : toast(`No page is called ${typed}.`, true);
}

function measure() {
  const style = getComputedStyle(stage);
  colours = { font: style.fontFamily, ...Object.fromEntries(["ink", "page", "accent"].map((name) => [name, style.getPropertyValue(`--${name}`)])) };
  for (const dot of stage.querySelectorAll(".legend .dot")) colours[dot.classList[1]] = getComputedStyle(dot).backgroundColor;
  [canvas.width, canvas.height] = [canvas.clientWidth * devicePixelRatio, canvas.clientHeight * devicePixelRatio];
  redraw();
}

canvas.onclick = (event) => {
  const [x, y] = d3.pointer(event, canvas), gap = (node) => Math.hypot(node.left - x, node.top - y) - node.size;
  const node = nodes.filter((each) => gap(each) < REACH).sort((one, other) => gap(one) - gap(other))[0];
  node && node === chosen ? panel.querySelector("a").click() : choose(node);
};
document.getElementById("fit").onclick = () => (choose(), fit(true));
onFind(find);
document.getElementById("titles").append(...byWeight.slice(0, 3000).map(({ title }) => element("option", { value: title })));
document.getElementById("no-pages").hidden = nodes.length > 0;
matchMedia("(prefers-color-scheme: dark)").onchange = measure;
new ResizeObserver(measure).observe(stage);
measure();
if (stage.dataset.chosen) find(stage.dataset.chosen);
