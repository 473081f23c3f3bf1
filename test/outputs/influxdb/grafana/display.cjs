// Puts rows through Grafana's own transformations and formats. Prints each cell's value and text,
// and the units that Grafana knows.
const fs = require("node:fs");

// The library wants a window as it loads, and one of its dependencies must not see it.
require("react-use");
globalThis.window = { addEventListener() {}, localStorage: {}, location: { search: "" } };
globalThis.navigator ??= { languages: ["en-US"] };
const grafana = require("@grafana/data");
const { lastValueFrom } = require("rxjs");

grafana.standardTransformersRegistry.setInit(() =>
  [...new Set(Object.values(grafana.standardTransformers))].map((each) => ({ ...each, transformation: each })),
);
const theme = grafana.createTheme();

// `answers` has the rows of each of the panel's queries.
async function shown({ panel, answers }) {
  const frames = answers.map((rows) => {
    const names = Object.keys(rows[0] ?? {});
    return grafana.toDataFrame({ fields: names.map((name) => ({ name, values: rows.map((row) => row[name]) })) });
  });
  const [frame] = await lastValueFrom(grafana.transformDataFrame(panel.transformations ?? [], frames));
  const { defaults, overrides } = panel.fieldConfig;
  const columns = frame.fields.map((field) => {
    const own = overrides.filter(({ matcher }) => grafana.getFieldMatcher(matcher)(field, frame, [frame]));
    const settings = own.flatMap((each) => each.properties).map(({ id, value }) => [id, value]);
    const config = { ...defaults, ...Object.fromEntries(settings) };
    const display = grafana.getDisplayProcessor({ field: { ...field, config }, theme, timeZone: "utc" });
    return [config.displayName ?? field.name, field.values.map((v) => grafana.formattedValueToString(display(v)))];
  });
  const values = frame.fields.map((field) => [field.name, field.values]);
  return { text: Object.fromEntries(columns), values: Object.fromEntries(values) };
}

Promise.all(JSON.parse(fs.readFileSync(0, "utf8")).map(shown)).then((tables) => {
  const units = grafana.getValueFormats().flatMap((group) => group.submenu.map((unit) => unit.value));
  console.log(JSON.stringify({ tables, units }));
});
