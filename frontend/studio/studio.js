/** The interface's figures on an empty page, for tests/e2e/studio.py. The app does not include this. */

import "@fontsource-variable/inter";
import { parseFigure } from "@/figures/figure";
import { asPng, printed } from "@/figures/images";
import { release } from "@/figures/plotly";
import { show } from "@/figures/screen";
import { marksOf } from "./marks";
import { textsOf } from "./texts";

const add = (tag) => document.body.appendChild(document.createElement(tag));

window.studio = {
  clicks: [],

  async clear() {
    for (const plot of document.querySelectorAll(".js-plotly-plot")) await release(plot);
    document.body.replaceChildren();
    this.clicks = [];
  },

  /** As on a result's page. Gives the places of the marks. */
  async show(json, width, scheme) {
    const [plot, figure] = [add("div"), parseFigure(json)];
    const onPoint = ({ table, control }, value) => this.clicks.push([table ?? control, String(value)]);
    await show(plot, figure, { width, scheme, rings: [], onPoint });
    return JSON.stringify(marksOf(plot, figure.data.length));
  },

  /** As the dialog saves it. The image stays on the page. */
  async print(json, size) {
    const { svg, ...facts } = await printed(parseFigure(json), size);
    const [markup, holder] = [await svg.text(), add("div")];
    holder.append(new DOMParser().parseFromString(markup, "image/svg+xml").documentElement);
    return JSON.stringify({ ...facts, markup, texts: textsOf(holder.firstChild) });
  },

  async png(json, size, dpi) {
    return [...new Uint8Array(await (await asPng(await printed(parseFigure(json), size), dpi)).arrayBuffer())];
  },
};
