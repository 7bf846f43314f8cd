import { Code, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { request } from "@/api/client";
import { isUnfinished, useCatalog } from "@/api/queries";
import { runAddress } from "@/api/results";
import type { Run } from "@/api/types";
import { Facts } from "@/common/Facts";
import { counted, sizeText } from "@/common/format";
import { Loaded } from "@/common/Loaded";
import { RunLink } from "./RunState";

const MOST_NAMED = 3;

/** A run's inputs and options, under the titles that its form gives them. */
export function Settings({ run, parameters }: { run: Run; parameters: Record<string, unknown> }) {
  const analysis = useCatalog().data?.find(({ name }) => name === run.analysis);
  const fields = analysis ? [...analysis.inputs, ...analysis.parameters] : [];
  const titleOf = (name: string) => fields.find((field) => field.name === name)?.title ?? name;
  const text = (value: unknown) => (typeof value === "boolean" ? (value ? "yes" : "no") : [value].flat().join(", "));
  const facts: [string, ReactNode][] = [
    ...Object.entries(run.inputs).map(([name, sources]): [string, ReactNode] => [titleOf(name), described(sources)]),
    ...Object.entries(parameters).map(([name, value]): [string, ReactNode] => [titleOf(name), text(value)]),
  ];
  const given = facts.filter(([, value]) => value);
  return given.length ? <Facts facts={given} /> : <Text size="sm">No files, and every option at its default.</Text>;
}

function described(sources: Run["inputs"][string]): ReactNode {
  const [first] = sources;
  if (first?.kind === "run" && first.available) return <RunLink run={first} />;
  const names = sources.slice(0, MOST_NAMED).map(({ name }) => name);
  const others = sources.length > MOST_NAMED ? ` and ${counted(sources.length - MOST_NAMED, "more file")}` : "";
  return `${names.join(", ")}${others} (${sizeText(sources.reduce((sum, { size }) => sum + size, 0))})`;
}

export function Log({ run }: { run: Run }) {
  const log = useQuery({
    queryKey: ["log", run.id, isUnfinished(run)],
    queryFn: async () => (await request(runAddress(run.id, "log"))).text(),
    refetchInterval: isUnfinished(run) && 2000,
  });
  return (
    <Loaded query={log}>
      {(text) => (
        <Code block tabIndex={0} mah="24rem" className="wraps" style={{ whiteSpace: "pre-wrap" }} data-log>
          {text || "Nothing has been logged."}
        </Code>
      )}
    </Loaded>
  );
}
