import { type RefObject, useEffect } from "react";

/** Finds a phrase in any case, wherever the page's source breaks its lines. */
export function phrasePattern(phrase: string): RegExp {
  return new RegExp(
    phrase.replace(/[^\p{L}\p{N}\s]/gu, (sign) => `\\u{${sign.codePointAt(0)?.toString(16)}}`).replace(/\s+/g, "\\s+"),
    "giu",
  );
}

/** Marks the phrase in the page that `article` shows, and goes to its first place. */
export function useMarks(article: RefObject<HTMLElement | null>, phrase: string) {
  useEffect(() => {
    if (!phrase || !article.current) return;
    const places: Range[] = [];
    const texts = document.createTreeWalker(article.current, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      const text = texts.currentNode as Text;
      for (const { index, 0: found } of text.data.matchAll(phrasePattern(phrase))) {
        const place = new Range();
        place.setStart(text, index);
        place.setEnd(text, index + found.length);
        places.push(place);
      }
    }
    CSS.highlights?.set("found", new Highlight(...places));
    // The router goes to the top of a new page, just after drawing it.
    const frame = requestAnimationFrame(() =>
      places[0]?.startContainer.parentElement?.scrollIntoView({ block: "center" }),
    );
    return () => {
      cancelAnimationFrame(frame);
      CSS.highlights?.delete("found");
    };
  }, [article, phrase]);
}
