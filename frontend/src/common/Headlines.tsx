import { Paper, Tooltip } from "@mantine/core";
import type { Headline } from "@/api/types";
import { valueText } from "./format";

export function Headlines({ headlines }: { headlines: Headline[] }) {
  if (!headlines.length) return null;
  return (
    <Paper component="dl" className="headlines">
      {headlines.map(({ name, label, value, description }) => {
        const text = value === null ? "not available" : valueText(value);
        return (
          <Tooltip key={name} label={description} disabled={!description} position="bottom-start">
            <div data-headline={name} className="wraps">
              <dt>{label}</dt>
              <dd data-words={typeof value !== "number" || undefined}>{text}</dd>
            </div>
          </Tooltip>
        );
      })}
    </Paper>
  );
}
