declare module "plotly.js-strict-dist-min" {
  import * as Plotly from "plotly.js";
  export default Plotly;
}

// The package's "browser" entry is not a module, so the module build is imported by its path.
declare module "igv/dist/igv.esm.js" {
  export { default } from "igv";
}

declare module "changedpi" {
  export function changeDpiBlob(image: Blob, dpi: number): Promise<Blob>;
}
