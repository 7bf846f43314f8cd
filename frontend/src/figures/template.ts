import { INKS, SANS, type Scheme } from "@/theme";

// Okabe and Ito's colours, which the server's figures use too.
const COLORWAY = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#DDCC33"];
const CLEAR = "rgba(0,0,0,0)";

/** In the figure's own pixels. For paper the whole figure is scaled, so that its marks keep in step with its type. */
export const FONT_SIZE = 12.5;
export const TITLE_SIZE = 14;
export const SMALLEST_SIZE = 9;
export const MARGIN = { t: 24, r: 16, b: 40, l: 50 };

/** Everything about a figure's look but its data's colours. */
export function template(scheme: Scheme, family = SANS) {
  const font = { family, size: FONT_SIZE };
  const ink = INKS[scheme];
  const lines = { gridcolor: ink.line, zerolinecolor: ink.axis, linecolor: ink.axis, tickcolor: ink.axis };
  // Plotly would turn labels, and drop them at the edge, as it saw fit. See layout/.
  const labels = { tickangle: 0, ticklabeloverflow: "allow", title: { standoff: 10, font: { size: FONT_SIZE } } };
  const axis = { ...lines, ...labels, automargin: true, ticks: "outside", ticklen: 4 };
  const sceneAxis = { ...lines, color: ink.text, showbackground: true, backgroundcolor: ink.page };
  const colorbar = {
    outlinewidth: 0,
    thickness: 12,
    ticks: "outside",
    ticklen: 3,
    tickcolor: ink.axis,
    title: { font },
  };
  const layout = {
    font: { ...font, color: ink.text },
    paper_bgcolor: ink.card,
    plot_bgcolor: ink.card,
    colorway: COLORWAY,
    margin: MARGIN,
    title: { font: { size: TITLE_SIZE }, xanchor: "left" },
    uniformtext: { mode: "hide", minsize: SMALLEST_SIZE },
    xaxis: axis,
    yaxis: axis,
    scene: { xaxis: sceneAxis, yaxis: sceneAxis, zaxis: sceneAxis },
    coloraxis: { colorbar },
    // A legend that scrolls would lose entries on paper.
    legend: { bgcolor: CLEAR, maxheight: 10_000, title: { font } },
    hovermode: "closest",
    hoverlabel: { bgcolor: ink.card, bordercolor: ink.axis, font: { ...font, color: ink.text }, namelength: -1 },
    modebar: { bgcolor: CLEAR, color: ink.axis, activecolor: ink.text },
    annotationdefaults: { arrowcolor: ink.quiet },
    shapedefaults: { line: { color: ink.text } },
  };
  const errorBars = { error_x: { color: ink.quiet }, error_y: { color: ink.quiet } };
  const data = {
    bar: [{ ...errorBars, marker: { colorbar } }],
    scatter: [{ marker: { colorbar } }],
    scattergl: [{ marker: { colorbar } }],
    heatmap: [{ colorbar }],
    contour: [{ colorbar }],
    surface: [{ colorbar }],
  };
  return { layout, data };
}
