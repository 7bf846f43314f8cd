const ROOT = "../../../docs/";

function byPath<T>(files: Record<string, T>): Map<string, T> {
  return new Map(Object.entries(files).map(([path, file]) => [path.slice(ROOT.length), file]));
}

const TEXTS = byPath(
  import.meta.glob<string>("../../../docs/**/*.md", { query: "?raw", import: "default", eager: true }),
);
const IMAGES = byPath(
  import.meta.glob<string>("../../../docs/**/*.{png,svg}", { query: "?url", import: "default", eager: true }),
);

export interface ManualPage {
  /** Such as `analyses/haplotypes`. */
  path: string;
  title: string;
  text: string;
}

export const PAGES: ManualPage[] = [...TEXTS].map(([file, text]) => {
  const path = file.replace(/\.md$/, "");
  return { path, title: /^# (.+)$/m.exec(text)?.[1] ?? path, text };
});

export const FIRST_PAGE = "browser";

const FOLDERS: Record<string, string> = { tutorials: "Tutorials", analyses: "Analyses", methods: "Methods" };

/** The pages under their headings. Those about analyses follow the catalog's order. */
export function inParts(pages: ManualPage[], analyses: string[]): { title: string; pages: ManualPage[] }[] {
  const partOf = ({ path }: ManualPage) =>
    path === FIRST_PAGE ? "Start here" : (FOLDERS[path.slice(0, path.indexOf("/"))] ?? "Reference");
  const place = ({ path, text }: ManualPage) => {
    const [folder, name] = path.split("/");
    const about = folder === "tutorials" ? /analyses\/([\w-]+)\.md/.exec(text)?.[1] : name;
    return [...analyses, about].indexOf(about);
  };
  const ordered = pages.toSorted((one, other) => place(one) - place(other));
  return ["Start here", ...Object.values(FOLDERS), "Reference"]
    .map((title) => ({ title, pages: ordered.filter((page) => partOf(page) === title) }))
    .filter((part) => part.pages.length);
}

/** Where a relative link on the page at `from` leads: a page, an image, or neither if it leaves the manual. */
export function follow(from: string, link: string): { page?: string; image?: string; hash: string } {
  const target = new URL(link, `file:///docs/${from}.md`);
  const file = target.protocol === "file:" ? target.pathname.replace(/^\/docs\//, "") : "";
  return {
    page: TEXTS.has(file) ? file.replace(/\.md$/, "") : undefined,
    image: IMAGES.get(file),
    hash: target.hash.slice(1),
  };
}
