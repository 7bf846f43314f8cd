declare module "plotly.js-strict-dist-min" {
  import * as Plotly from "plotly.js";

  const withSnapshots: typeof Plotly & { Snapshot: { toSVG(plot: HTMLElement, format: "svg", scale: number): string } };
  export default withSnapshots;
}

// The package's "browser" entry is not a module, so the module build is imported by its path.
declare module "igv/dist/igv.esm.js" {
  export { default } from "igv";
}

declare module "changedpi" {
  export function changeDpiBlob(image: Blob, dpi: number): Promise<Blob>;
}
