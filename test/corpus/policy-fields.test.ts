import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { customResourceDefinitions } from '@reeve/api';
import { compileException, compilePolicy } from '@reeve/engine';
import { parseYaml } from '@reeve/yaml';
import { describe, expect, test } from 'vitest';
import { ROOT } from '../harness/stack.ts';
import { CORPUS } from '../harness/corpus.ts';

// Holds Reeve to the spec fields of Kyverno's own CRDs: each is implemented, refused by name, or documented as inert.

/** Fields that are accepted and change nothing, by the end of their path. */
const INERT = [
  'spec.schemaValidation',
  'validate.cel.generate',
  'autogen.validatingAdmissionPolicy',
  'autogen.mutatingAdmissionPolicy',
  'spec.properties',
  'cosignOCI11',
  'reason',
];

function filesUnder(folder, extension) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(extension));
  return names.map((name) => path.join(folder, name));
}

const theirs = filesUnder(path.join(CORPUS, 'kyverno/config/crds'), '.yaml')
  .filter((file) => /(policies|policyexceptions|globalcontextentries)\.yaml$/.test(file))
  .map((file) => parseYaml(readFileSync(file, 'utf8')));
const ours = new Map(customResourceDefinitions().map(({ metadata, spec }) => [metadata.name, spec]));

/** The code that acts on policies, which leaves out the schemas that only describe them. */
const words = new Set(
  ['shared', 'services']
    .flatMap((layer) => readdirSync(path.join(ROOT, layer)).map((name) => path.join(ROOT, layer, name, 'src')))
    .concat(path.join(ROOT, 'machines/src'))
    .filter((folder) => folder !== path.join(ROOT, 'shared/api/src'))
    .flatMap((folder) => filesUnder(folder, '.ts').filter((file) => !file.includes('.test')))
    .flatMap(
      (file) =>
        readFileSync(file, 'utf8')
          .replaceAll(/\/\*\*[^]*?\*\/|^\s*\/\/.*/gm, '')
          .match(/\w+/g) ?? [],
    ),
);
/** Label selectors are evaluated beside their schema. */
words.add('matchLabels').add('matchExpressions');

/** Each field, with a spec that holds it and nothing else. */
function* fieldsOf(schema, at, wrap) {
  if (schema.items) return yield* fieldsOf(schema.items, at, (value) => wrap([value]));
  for (const [name, field] of Object.entries(schema.properties ?? {})) {
    const holding = (value) => wrap({ [name]: value });
    yield { path: `${at}.${name}`, name, field, holding };
    yield* fieldsOf(field, `${at}.${name}`, holding);
  }
}

/** A small value that fits the schema. */
function sampleOf(schema, everything = false) {
  if (schema.enum) return schema.enum[0];
  if (schema.type === 'array') return [sampleOf(schema.items, everything)];
  if (schema.type !== 'object') return { boolean: true, integer: 1 }[schema.type] ?? 'x';
  const names = everything ? Object.keys(schema.properties ?? {}) : (schema.required ?? []);
  return Object.fromEntries(names.map((name) => [name, sampleOf(schema.properties[name])]));
}

function problemsOf(apiVersion, kind, spec) {
  const raw = { apiVersion, kind, metadata: { name: 'sample', namespace: 'team' }, spec };
  return (kind === 'PolicyException' ? compileException(raw) : compilePolicy(raw)).problems ?? [];
}

const specOf = (version) => version.schema.openAPIV3Schema.properties.spec;
const fieldsIn = (version) => [...fieldsOf(specOf(version), 'spec', (spec) => spec)];
const within = (fieldPath, ends) => ends.some((end) => `.${fieldPath}.`.includes(`.${end}.`));

/** Each is refused whole, with what lies under it. */
const REFUSED = ['validate.manifests', 'validate.assert'];

describe.each(theirs.map(({ metadata, spec }) => [metadata.name, spec]))(
  '%s',
  (name, { group, names, scope, versions }) => {
    const served = versions.filter((version) => version.served);

    if (ours.has(name)) {
      test('is named, versioned and printed as in Kyverno', () => {
        const outline = (list) =>
          list
            .map((one) => [
              one.name,
              one.storage,
              one.storage && one.additionalPrinterColumns?.map((column) => column.name),
            ])
            .sort();
        expect(ours.get(name)).toMatchObject({ names, scope });
        expect(outline(ours.get(name).versions)).toEqual(outline(served));
      });
    }

    test.each(served.map((version) => [version.name, version]))(
      '%s has no field that is dropped or unread',
      (_, version) => {
        const own = fieldsIn(ours.get(name).versions.find((candidate) => candidate.name === version.name));
        const free = own.filter(({ field }) => (field.items ?? field)['x-kubernetes-preserve-unknown-fields']);
        const live = fieldsIn(version).filter((field) => !within(field.path, REFUSED));
        const isKept = (field) =>
          own.some((one) => one.path === field.path) || free.some((one) => field.path.startsWith(`${one.path}.`));
        expect(live.filter((field) => !isKept(field)).map((field) => field.path)).toEqual([]);
        const unread = live.filter((field) => !words.has(field.name) && !within(field.path, INERT));
        expect(unread.map((field) => field.path)).toEqual([]);
      },
    );

    for (const { path: fieldPath, name: fieldName, field, holding } of fieldsIn(served[0])) {
      if (!REFUSED.some((end) => fieldPath.endsWith(`.${end}`))) continue;
      test(`${fieldPath} is refused by name`, () => {
        const [rule] = holding(field.type ? sampleOf(field, true) : { a: 1 }).rules;
        const rules = [{ name: 'rule', match: { any: [{ resources: { kinds: ['Pod'] } }] }, ...rule }];
        expect(problemsOf(`${group}/${served[0].name}`, names.kind, { rules })).toContainEqual(
          expect.objectContaining({
            message: expect.stringMatching(new RegExp(`${fieldName}.* (not supported|no effect)`)),
          }),
        );
      });
    }
  },
);

test.each(INERT)('docs/compatibility.md says that %s has no effect', (field) => {
  expect(readFileSync(path.join(ROOT, 'docs/compatibility.md'), 'utf8')).toContain(`\`${field}\``);
});
