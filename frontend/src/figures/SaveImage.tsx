import {
  Button,
  Center,
  Group,
  Loader,
  NativeSelect,
  NumberInput,
  SimpleGrid,
  Stack,
  Text,
  TextInput,
} from "@mantine/core";
import { useDebouncedValue, useLocalStorage } from "@mantine/hooks";
import { IconDownload } from "@tabler/icons-react";
import { keepPreviousData, queryOptions, useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect, useId, useMemo, useState } from "react";
import { faultOf } from "@/api/fault";
import { FIXED } from "@/api/queries";
import { counted } from "@/common/format";
import { Problem } from "@/common/Problem";
import { save } from "@/common/save";
import { captioned, captionsOf } from "./captions";
import type { Figure } from "./figure";
import { asPng, fitsInPng, type Print, type PrintSize, printed } from "./images";

// A journal's full page width, and the smallest type that is easy to read at that size.
const FIRST_SIZE = { widthMm: 180, fontPt: 7 };

const FIELDS = [
  { key: "widthMm", label: "Width (mm)", min: 30, max: 600, description: "A column is 85, a page 180" },
  { key: "heightMm", label: "Height (mm)", min: 20, max: 1200, description: "Empty: as needed" },
  { key: "fontPt", label: "Font size (pt)", min: 4, max: 36, description: "Marks scale with it" },
] as const;

function isAllowed(size: PrintSize, { key, min, max }: (typeof FIELDS)[number]): boolean {
  const value = size[key];
  return value === undefined ? key === "heightMm" : value >= min && value <= max;
}

/** Choose a size and the words, see the image as it will be saved, and save it. */
export function SaveImage({ figure, name }: { figure: Figure; name: string }) {
  // The figures of one paper share a width and a font size.
  const [usual, setUsual] = useLocalStorage({ key: "print", defaultValue: FIRST_SIZE, getInitialValueInEffect: false });
  const [size, setSize] = useState<PrintSize>(usual);
  const [typed, setTyped] = useState<Record<string, string>>({});
  const [dpi, setDpi] = useState("300");
  const wanted = useMemo(() => ({ size, typed }), [size, typed]);
  const [settled] = useDebouncedValue(wanted, 400);
  const usable = (tried: PrintSize) => FIELDS.every((field) => isAllowed(tried, field));
  const [id, queries] = [useId(), useQueryClient()];
  const printQuery = (of: typeof wanted) =>
    queryOptions({
      ...FIXED,
      queryKey: ["image", id, of],
      queryFn: () => printed(captioned(figure, of.typed), of.size),
      retry: false,
      gcTime: 0,
    });
  const proof = useQuery({ ...printQuery(settled), enabled: usable(settled.size), placeholderData: keepPreviousData });
  const tooLarge = !fitsInPng({ ...size, heightMm: size.heightMm ?? proof.data?.heightMm }, Number(dpi));
  const saving = useMutation({
    mutationFn: async (format: "svg" | "png") => {
      const print = await queries.fetchQuery(printQuery(wanted));
      save(format === "svg" ? print.svg : await asPng(print, Number(dpi)), `${name}.${format}`);
      setUsual({ widthMm: size.widthMm, fontPt: size.fontPt });
    },
  });
  return (
    <Stack>
      <SimpleGrid cols={{ base: 2, sm: 4 }} verticalSpacing="xs">
        {FIELDS.map((field) => {
          const { key, ...look } = field;
          return (
            <NumberInput
              key={key}
              {...look}
              defaultValue={size[key]}
              placeholder={key === "heightMm" ? proof.data?.heightMm.toFixed() : undefined}
              error={!isAllowed(size, field) && `From ${field.min} to ${field.max}`}
              onChange={(value) => setSize({ ...size, [key]: value === "" ? undefined : Number(value) })}
            />
          );
        })}
        <NativeSelect
          label="PNG resolution (dpi)"
          data={["150", "300", "600"]}
          value={dpi}
          error={tooLarge && "Too many pixels at this size"}
          onChange={(event) => setDpi(event.currentTarget.value)}
        />
      </SimpleGrid>
      <Group gap="xs" align="start">
        {captionsOf(figure).map(({ path, label, text }) => (
          <TextInput
            key={path}
            size="xs"
            flex="1 1 12rem"
            label={label}
            maxLength={500}
            value={typed[path] ?? text}
            onChange={({ currentTarget: { value } }) => setTyped({ ...typed, [path]: value })}
          />
        ))}
      </Group>
      <Center bg="var(--page)" p="sm" h="min(26rem, 45vh)" bdrs="md">
        {proof.error ? <Problem fault={faultOf(proof.error)} /> : <Proof blob={proof.data?.svg} />}
      </Center>
      <Group justify="end">
        <Verdict print={proof.data} />
        {(["png", "svg"] as const).map((format) => (
          <Button
            key={format}
            variant={format === "svg" ? "filled" : "default"}
            leftSection={<IconDownload size={16} />}
            disabled={!usable(size) || (format === "png" && tooLarge)}
            loading={saving.isPending && saving.variables === format}
            onClick={() => saving.mutate(format)}
          >
            Save {format.toUpperCase()}
          </Button>
        ))}
      </Group>
    </Stack>
  );
}

function Verdict({ print }: { print?: Print }) {
  const crowded = print?.crowded;
  return (
    <Text size="xs" c={crowded ? "var(--mantine-color-error)" : "dimmed"} flex="1 1 14rem" role="status">
      {crowded
        ? `There is no room for ${counted(crowded, "label")}. Make the image larger, or the font smaller.`
        : print?.bitmaps
          ? "Part of this figure has too much detail to trace, and is a bitmap inside the SVG."
          : "The SVG is all vector, with text that you can edit."}
    </Text>
  );
}

function Proof({ blob }: { blob?: Blob }) {
  const [address, setAddress] = useState<string>();
  useEffect(() => {
    if (!blob) return;
    const made = URL.createObjectURL(blob);
    setAddress(made);
    return () => URL.revokeObjectURL(made);
  }, [blob]);
  if (!address) return <Loader size="sm" />;
  return <img src={address} alt="The figure as it will be saved" style={{ maxWidth: "100%", maxHeight: "100%" }} />;
}
