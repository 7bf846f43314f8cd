import { Button, Switch } from "@mantine/core";
import { useDebouncedValue, useIntersection, useViewportSize } from "@mantine/hooks";
import type { Browser, CreateOpt } from "igv";
import { useEffect, useRef, useState } from "react";
import { faultOf } from "@/api/fault";
import { runAddress } from "@/api/results";
import type { GenomeView } from "@/api/types";
import { Section } from "@/common/Heading";
import { Problem } from "@/common/Problem";
import { save } from "@/common/save";
import type { Selection } from "@/result/selection";
import { placeOf } from "./place";
import { popup, resolved, type TrackSettings } from "./settings";

// Without the first two, igv.js asks its maker's site for genomes and for gene names.
const SETTINGS = {
  loadDefaultGenomes: false,
  search: false,
  showSVGButton: false,
  showIdeogram: false,
  showCenterGuide: true,
  showCursorTrackingGuideButton: false,
  showCenterGuideButton: false,
};

const UNLABELLED = { ".igv-navbar select": "Sequence", ".igv-navbar input[type=range]": "Zoom" };

// igv.js keeps its bar on one line, and lays each track's name over its data.
const STYLE = `
  .igv-navbar, .igv-navbar > div, .igv-navbar-genomic-location { flex-wrap: wrap !important; height: auto !important; row-gap: 4px }
  .igv-navbar { min-height: 32px }
  .igv-viewport, :is(.igv-axis-column, .igv-scrollbar-column, .igv-track-drag-column, .igv-gear-menu-column) > div {
    margin-top: 22px !important }
  .igv-viewport { overflow: clip visible; clip-path: inset(-22px 0 0) }
  .igv-track-label { top: -20px; left: 0; max-width: 100%; border: none }`;

/** The parts of a track that igv.js documents but does not declare. */
interface Track {
  type: string;
  config: TrackSettings;
  logScale: boolean;
  filter: (feature: { score?: number }) => boolean;
  repaintViews: () => void;
}

interface Props {
  runId: string;
  view: GenomeView;
  selection: Selection;
}

export function GenomeBrowser({ runId, view, selection: { row, controls } }: Props) {
  const { ref, entry } = useIntersection({ rootMargin: "300px" });
  const [seen, setSeen] = useState(false);
  if (entry?.isIntersecting && !seen) setSeen(true);
  const { holder, browser, failure } = useIgv(runId, view, seen);
  const [logScale, setLogScale] = useState(false);
  const [locus, setLocus] = useState<string>();

  const target = placeOf(view, row)?.around;
  const [width] = useDebouncedValue(useViewportSize().width, 300);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a second click on a row, or a new width, leads back to it
  useEffect(() => {
    if (target) browser?.search(target);
  }, [browser, target, row?.clicks, width]);

  useEffect(() => {
    const report = () => setLocus(String(browser?.currentLoci() ?? "") || undefined);
    browser?.on("locuschange", report);
    report();
  }, [browser]);

  useEffect(() => {
    for (const track of tracksOf(browser)) {
      const { minScoreControl, minScore } = track.config;
      if (!minScoreControl) continue;
      const least = Number(controls[minScoreControl] ?? minScore ?? Number.NEGATIVE_INFINITY);
      track.filter = ({ score }) => !(Number(score) < least);
    }
  }, [browser, controls]);

  const rescale = (logarithmic: boolean) => {
    setLogScale(logarithmic);
    for (const track of tracksOf(browser).filter(({ type }) => type === "wig" || type === "merged")) {
      track.logScale = logarithmic;
      track.repaintViews();
    }
  };

  return (
    <Section
      id="genome"
      title="Genome browser"
      description="Choose a row of a table to go there. Drag to move along, or type a position or a gene's name."
      actions={
        <>
          <Switch
            size="xs"
            label="Log scale"
            disabled={!browser}
            checked={logScale}
            onChange={() => rescale(!logScale)}
          />
          <Button
            size="compact-sm"
            variant="subtle"
            disabled={!browser}
            onClick={() => browser && save(new Blob([browser.toSVG()], { type: "image/svg+xml" }), "genome.svg")}
          >
            Save SVG
          </Button>
        </>
      }
    >
      {failure ? <Problem title="The genome browser could not start" fault={faultOf(failure)} /> : null}
      <div ref={ref} className="genome" data-locus={locus}>
        <div ref={holder} />
      </div>
    </Section>
  );
}

function tracksOf(browser: Browser | undefined): Track[] {
  return (browser?.findTracks((track) => "config" in track) ?? []) as unknown as Track[];
}

function useIgv(runId: string, view: GenomeView, wanted: boolean) {
  const holder = useRef<HTMLDivElement>(null);
  const [browser, setBrowser] = useState<Browser>();
  const [failure, setFailure] = useState<unknown>();
  useEffect(() => {
    const element = holder.current;
    if (!wanted || !element) return;
    const start = async () => {
      const { default: igv } = await import("igv/dist/igv.esm.js");
      const settings = resolved(view.igv, (file) => runAddress(runId, `files/${file}`)) as object;
      const made = await igv.createBrowser(element, { ...SETTINGS, ...settings } as unknown as CreateOpt);
      made.on("trackclick", (_, fields) => popup(fields));
      for (const [selector, name] of Object.entries(UNLABELLED)) {
        element.shadowRoot?.querySelector(selector)?.setAttribute("aria-label", name);
      }
      // igv.js resets every inherited style, and would then follow a dark desktop on its white page.
      element.shadowRoot?.querySelector<HTMLElement>(".igv-container")?.style.setProperty("color-scheme", "only light");
      element.shadowRoot?.adoptedStyleSheets.push(await new CSSStyleSheet().replace(STYLE));
      setBrowser(made);
      return () => igv.removeBrowser(made);
    };
    const started = start().catch(setFailure);
    return () => void started.then((stop) => stop?.());
  }, [runId, view, wanted]);
  return { holder, browser, failure };
}
