import { Button, Center, Group, Loader, NativeSelect, NumberInput, Stack, Text } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { IconDownload } from "@tabler/icons-react";
import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useId, useState } from "react";
import { faultOf } from "@/api/fault";
import { FIXED } from "@/api/queries";
import { Problem } from "@/common/Problem";
import { save } from "@/common/save";
import { DEFAULT_HEIGHT, type Figure } from "./figure";
import { fitsInPng, PIXELS_PER_MM, type PrintSize, pngImage, svgImage } from "./images";
import { SCREEN_FONT } from "./template";

// A journal's full page width, and the smallest type that is easy to read at that size.
const WIDTH_MM = 180;
const FONT_PT = 7;

const FIELDS = [
  { key: "widthMm", label: "Width (mm)", min: 30, max: 600 },
  { key: "heightMm", label: "Height (mm)", min: 20, max: 1200 },
  { key: "fontPt", label: "Font size (pt)", min: 4, max: 36 },
] as const;

function firstSize(figure: Figure): PrintSize {
  // Shrinking the height with the type keeps rows of labels as far apart as they are on the screen.
  const shrink = (FONT_PT * 96) / 72 / SCREEN_FONT.size;
  const heightMm = Math.round(((figure.layout.height ?? DEFAULT_HEIGHT) * shrink) / PIXELS_PER_MM);
  return { widthMm: WIDTH_MM, heightMm, fontPt: FONT_PT };
}

/** Choose a size, see the image as it will be saved, and save it. */
export function SaveImage({ figure, name }: { figure: Figure; name: string }) {
  const [size, setSize] = useState(() => firstSize(figure));
  const [dpi, setDpi] = useState("300");
  const [settled] = useDebouncedValue(size, 400);
  const usable = (tried: PrintSize) => FIELDS.every(({ key, min, max }) => tried[key] >= min && tried[key] <= max);
  const tooLarge = !fitsInPng(size, Number(dpi));
  const proof = useQuery({
    ...FIXED,
    queryKey: ["image", useId(), settled],
    queryFn: () => svgImage(figure, settled),
    enabled: usable(settled),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const saving = useMutation({
    mutationFn: async (format: "svg" | "png") => {
      const blob = format === "svg" ? (await svgImage(figure, size)).blob : await pngImage(figure, size, Number(dpi));
      save(blob, `${name}.${format}`);
    },
  });
  return (
    <Stack>
      <Group grow align="start">
        {FIELDS.map(({ key, ...field }) => (
          <NumberInput
            key={key}
            {...field}
            defaultValue={size[key]}
            error={!(size[key] >= field.min && size[key] <= field.max) && `From ${field.min} to ${field.max}`}
            onChange={(value) => setSize({ ...size, [key]: Number(value) })}
          />
        ))}
        <NativeSelect
          label="PNG resolution (dpi)"
          data={["150", "300", "600"]}
          value={dpi}
          error={tooLarge && "Too many pixels at this size"}
          onChange={(event) => setDpi(event.currentTarget.value)}
        />
      </Group>
      <Center bg="var(--page)" p="sm" h="min(26rem, 50vh)" bdrs="md">
        {proof.error ? <Problem fault={faultOf(proof.error)} /> : <Proof blob={proof.data?.blob} />}
      </Center>
      <Group justify="end">
        <Text size="xs" c="dimmed" flex={1}>
          {proof.data?.bitmaps
            ? "Part of this figure has too much detail to trace, and is a bitmap inside the SVG."
            : "The SVG is all vector, with text that you can edit."}
        </Text>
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
