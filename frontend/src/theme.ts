import { type CSSVariablesResolver, createTheme } from "@mantine/core";

export const SANS = '"Inter Variable", system-ui, sans-serif';

/** The surfaces and inks of each scheme. Figures take theirs from here too. */
export const INKS = {
  light: { page: "#f6f5f1", card: "#ffffff", text: "#1b2a30", quiet: "#56666c", line: "#e2e1da", axis: "#9aa5a9" },
  dark: { page: "#0f171a", card: "#172226", text: "#dde6e8", quiet: "#9badb2", line: "#2a393e", axis: "#5c6f75" },
};

export type Scheme = keyof typeof INKS;

// biome-ignore format: a scale reads best on few lines
const colors = {
  tide: [
    "#e9f5f5", "#d3eaeb", "#aad7da", "#7fc5ca", "#57b1b9", "#379aa4", "#1b7f8b", "#0d6470", "#0a515b", "#073d46",
  ],
  dark: [
    "#dde6e8", "#bccacd", "#9badb2", "#83969c", "#35464c", "#2a393e", "#1e2b30", "#172226", "#0f171a", "#0a1012",
  ],
  gray: [
    "#f8f7f4", "#f1f0eb", "#e9e8e2", "#e2e1da", "#c9cbc6", "#a7afaf", "#66757a", "#4a5a60", "#33434a", "#1b2a30",
  ],
} as const;

export const theme = createTheme({
  colors,
  primaryColor: "tide",
  primaryShade: { light: 7, dark: 6 },
  black: INKS.light.text,
  fontFamily: SANS,
  headings: {
    fontFamily: '"Source Serif 4 Variable", Georgia, serif',
    fontWeight: "600",
    sizes: {
      h1: { fontSize: "1.8rem", lineHeight: "1.2" },
      h2: { fontSize: "1.3rem", lineHeight: "1.3" },
      h3: { fontSize: "1.1rem", lineHeight: "1.3" },
    },
  },
  defaultRadius: "md",
  cursorType: "pointer",
  respectReducedMotion: true,
  components: {
    // The list itself scrolls (styles.css). A scrolling wrapper around it would be out of the keyboard's reach.
    ...Object.fromEntries(
      ["Select", "MultiSelect", "TagsInput", "Autocomplete"].map((name) => [
        name,
        { defaultProps: { withScrollArea: false } },
      ]),
    ),
    Paper: { defaultProps: { withBorder: true } },
    Anchor: { defaultProps: { inherit: true } },
    Badge: { defaultProps: { variant: "light", tt: "none", fw: 600 } },
    ActionIcon: { defaultProps: { variant: "subtle", color: "gray" } },
    Tooltip: {
      defaultProps: { multiline: true, maw: 340, openDelay: 250, events: { hover: true, focus: true, touch: false } },
    },
    Menu: { defaultProps: { position: "bottom-end", shadow: "md", withInitialFocusPlaceholder: false } },
    Modal: { defaultProps: { centered: true, closeButtonProps: { "aria-label": "Close" } } },
    Notification: { defaultProps: { closeButtonProps: { "aria-label": "Close" } } },
    InputWrapper: { defaultProps: { inputWrapperOrder: ["label", "input", "description", "error"] } },
  },
});

function variables(scheme: Scheme, danger: string) {
  const ink = INKS[scheme];
  return {
    "--page": ink.page,
    "--line": ink.line,
    "--mantine-color-dimmed": ink.quiet,
    "--mantine-color-placeholder": scheme === "light" ? colors.gray[6] : colors.dark[3],
    "--mantine-color-error": danger,
    // The ink of a red menu item.
    "--mantine-color-red-6": danger,
  };
}

export const cssVariables: CSSVariablesResolver = () => ({
  variables: {},
  // Mantine's own tinted badges fall short of a 4.5:1 contrast in these colours.
  light: {
    ...variables("light", "#b42318"),
    "--mantine-color-red-filled": "#b42318",
    "--mantine-color-red-light-color": "#9c1c12",
    "--mantine-color-yellow-light-color": "#7a4a00",
  },
  dark: {
    ...variables("dark", "#ff9c92"),
    "--mantine-color-tide-light": "#16393f",
    "--mantine-color-tide-light-hover": "#1b474e",
    "--mantine-color-tide-light-color": colors.tide[2],
    "--mantine-color-gray-light": colors.dark[5],
    "--mantine-color-red-light": "#3d2224",
    "--mantine-color-red-light-color": "#ffb4ac",
    "--mantine-color-red-filled": "#c53328",
    "--mantine-color-yellow-light": "#3a321c",
    "--mantine-color-yellow-light-color": "#f2c57c",
  },
});
