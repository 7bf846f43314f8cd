import { manualLink } from "./link";
import { phrasePattern, useMarks } from "./search";
import "./manual.css";
import { Button, Grid, Group, NavLink, Paper, Typography } from "@mantine/core";
import { useDisclosure, useDocumentTitle } from "@mantine/hooks";
import { Link, useParams } from "@tanstack/react-router";
import { useEffect, useMemo, useRef, useState } from "react";
import Markdown, { type Components } from "react-markdown";
import rehypeSlug from "rehype-slug";
import remarkGfm from "remark-gfm";
import { useCatalog } from "@/api/queries";
import { Search } from "@/common/Search";
import { NotFound } from "@/shell/Fallbacks";
import { FIRST_PAGE, follow, inParts, PAGES, type ManualPage as Page } from "./pages";

// Haplotypes are written A~B~C, which must not strike out the B.
const GITHUB = { singleTilde: false };

export function ManualPage() {
  const path = useParams({ strict: false })._splat || FIRST_PAGE;
  const page = PAGES.find((known) => known.path === path);
  const [search, setSearch] = useState("");
  return (
    <Grid gap="lg">
      <Grid.Col span={{ base: 12, sm: 3 }}>
        <Contents current={path} search={search} onSearch={setSearch} />
      </Grid.Col>
      <Grid.Col span={{ base: 12, sm: 9 }}>
        {page ? <Article key={path} page={page} search={search} /> : <NotFound />}
      </Grid.Col>
    </Grid>
  );
}

function Article({ page: { path, title, text }, search }: { page: Page; search: string }) {
  useDocumentTitle(`${title} · Strandline`);
  const article = useRef<HTMLDivElement>(null);
  useMarks(article, search);
  // The router looks for a link's heading before this page has loaded. Images then push that heading down.
  useEffect(() => {
    const images = [...(article.current?.querySelectorAll("img") ?? [])];
    Promise.allSettled(images.map((image) => image.decode())).then(() =>
      document.getElementById(location.hash.slice(1))?.scrollIntoView(),
    );
  }, []);
  // Drawing it again would replace the text that is marked.
  const content = useMemo(
    () => (
      <Markdown skipHtml remarkPlugins={[[remarkGfm, GITHUB]]} rehypePlugins={[rehypeSlug]} components={elements(path)}>
        {text}
      </Markdown>
    ),
    [path, text],
  );
  return (
    <Paper p={{ base: "md", sm: "xl" }} component="article">
      <Typography className="manual" ref={article}>
        {content}
      </Typography>
    </Paper>
  );
}

interface ContentsProps {
  current: string;
  search: string;
  onSearch: (phrase: string) => void;
}

/** In a narrow window the list stands above the article, so it stays folded until it is asked for. */
function Contents({ current, search, onSearch }: ContentsProps) {
  const [unfolded, { toggle, open, close }] = useDisclosure();
  const catalog = useCatalog().data ?? [];
  const found = PAGES.filter(({ text }) => phrasePattern(search).test(text));
  const parts = inParts(
    found,
    catalog.map(({ name }) => name),
  );
  const find = (phrase: string) => {
    onSearch(phrase);
    open();
  };
  return (
    <nav aria-label="Manual pages" className="manual-contents" data-unfolded={unfolded || undefined}>
      <Group gap="xs">
        <Search label="Find a word or an error code" onSearch={find} />
        <Button hiddenFrom="sm" size="xs" variant="default" aria-expanded={unfolded} onClick={toggle}>
          Contents
        </Button>
      </Group>
      {!found.length && <p>No page has this.</p>}
      {parts.map(({ title, pages }) => (
        <div key={title} className="manual-part">
          <div className="eyebrow">{title}</div>
          {pages.map(({ path, title: label }) => (
            <NavLink
              key={path}
              label={label}
              active={path === current}
              py={4}
              bdrs="md"
              onClick={close}
              renderRoot={manualLink(path)}
            />
          ))}
        </div>
      ))}
    </nav>
  );
}

function elements(path: string): Components {
  return {
    a: ({ href = "", children }) => {
      const { page, hash } = follow(path, href);
      if (page) {
        return (
          <Link to="/manual/$" params={{ _splat: page }} hash={hash}>
            {children}
          </Link>
        );
      }
      // Files of the source tree are not part of the app.
      if (!/^https?:/.test(href)) return children;
      return (
        <a href={href} target="_blank" rel="noreferrer">
          {children}
        </a>
      );
    },
    table: ({ children }) => (
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
      <table tabIndex={0} className="scroll">
        {children}
      </table>
    ),
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    pre: ({ children }) => <pre tabIndex={0}>{children}</pre>,
    img: ({ src = "", alt }) => {
      const { image } = follow(path, src);
      return image && <img src={image} alt={alt} />;
    },
  };
}
