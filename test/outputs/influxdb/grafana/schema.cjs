// Prints where the dashboards on standard input depart from Grafana's published types.
const fs = require("node:fs");
const path = require("node:path");
const ts = require("typescript");

const PANELS = { stat: "Stat", table: "Table", timeseries: "TimeSeries", "state-timeline": "StateTimeline" };

// JSON has no enums, so each is taken as its values. Grafana fills in what a panel leaves out.
const lines = [
  `import * as schema from "@grafana/schema";`,
  ...Object.values(PANELS).map(
    (name) =>
      `import type * as ${name} from "@grafana/schema/dist/types/raw/composable/` +
      `${name.toLowerCase()}/panelcfg/x/${name}PanelCfg_types.gen.d.ts";`,
  ),
  `type Json<T> = 0 extends 1 & T ? any : T extends string ? \`\${T}\`
     : T extends object ? { [K in keyof T]: Json<T[K]> } : T;`,
];
const typed = (type, value) => lines.push(`const v${lines.length}: ${type} = ${JSON.stringify(value)};`);
const CUSTOM = {
  table: "schema.TableFieldOptions",
  timeseries: "schema.GraphFieldConfig",
  "state-timeline": "StateTimeline.FieldConfig",
};

for (const board of JSON.parse(fs.readFileSync(0, "utf8"))) {
  // A data source defines its own queries, and InfluxDB's have no published type.
  for (const each of board.annotations.list ?? []) each.target = { refId: each.target.refId };
  typed("Json<schema.Dashboard>", board);
  for (const { type, options, fieldConfig } of board.panels) {
    typed(`Partial<Json<${PANELS[type]}.Options>>`, options);
    const custom = `Partial<Json<${CUSTOM[type] ?? "{}"}>>`;
    typed(custom, fieldConfig.defaults.custom ?? {});
    for (const { id, value } of fieldConfig.overrides.flatMap((each) => each.properties)) {
      const own = id.replace(/^custom\./, "");
      typed(own === id ? "Json<schema.FieldConfig>" : custom, { [own]: value });
    }
  }
}

const file = path.join(process.env.NODE_PATH, "..", "boards.ts");
const options = { strict: true, skipLibCheck: true, types: [], target: "es2020", module: "preserve" };
const { options: parsed } = ts.convertCompilerOptionsFromJson(options, ".");
const host = ts.createCompilerHost(parsed);
const read = host.readFile;
host.readFile = (name) => (name === file ? lines.join("\n") : read(name));
const program = ts.createProgram([file], parsed, host);
const problems = ts.getPreEmitDiagnostics(program, program.getSourceFile(file));
console.log(JSON.stringify(problems.map((each) => ts.flattenDiagnosticMessageText(each.messageText, " "))));
