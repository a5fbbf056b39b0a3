import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { JsonObject } from '@reeve/json';
import { accessing, type Finding } from '@reeve/offline';
import { formatYaml } from '@reeve/yaml';
import { printable } from '../printable.ts';
import { byPolicy, pathOf, type Outcome } from './outcome.ts';

/** A mutated or generated resource, and the name of its file in an output folder. */
export type Made = { file: string; object: JsonObject };

const documentOf = (object: JsonObject): string => `${formatYaml(object)}---\n`;
const lastPatched = (findings: Finding[]): JsonObject | undefined =>
  findings.findLast(({ patched }) => patched)?.patched;

/** With `passThrough`, a resource that no policy mutates is there too, so that the whole can be applied. */
export function madeOf({ subject, findings }: Outcome, passThrough: boolean): Made[] {
  const name = subject.payload === undefined ? subject.object.metadata.name : path.parse(subject.payload).name;
  const mutated = lastPatched(findings) ?? (passThrough ? subject.object : undefined);
  const targets = findings.flatMap(({ target }) => target ?? []);
  return [
    ...[...(mutated ? [mutated] : []), ...targets].map((object) => ({ file: `${name ?? 'unnamed'}-mutated`, object })),
    ...findings.flatMap(({ policy, generated = [] }) =>
      generated.map((object) => ({ file: `${policy.ref.name}-generated`, object })),
    ),
  ];
}

export const streamOf = (made: Made[]): string => made.map(({ object }) => documentOf(object)).join('');

/** Writes one file when `place` ends in .yaml or .yml, and otherwise a folder of them. Files there are replaced. */
export function writeMade(place: string, made: Made[]): void {
  const files = new Map<string, Made[]>();
  const isFile = /\.ya?ml$/.test(place);
  if (isFile) files.set(place, made);
  for (const each of isFile ? [] : made) {
    // A resource's name must not lead out of the folder.
    const file = path.join(place, `${each.file.replace(/[^\w.-]/g, '_').slice(-200)}.yaml`);
    files.set(file, [...(files.get(file) ?? []), each]);
  }
  accessing(place, () => mkdirSync(isFile ? path.dirname(place) : place, { recursive: true }));
  for (const [file, objects] of files) accessing(file, () => writeFileSync(file, streamOf(objects), { mode: 0o600 }));
}

/** What each policy made of the subject, under Kyverno's headings. */
export function describeMade({ subject, findings }: Outcome): string {
  const passes = findings.filter(({ status }) => status === 'pass');
  const blocks = byPolicy(passes).flatMap(([policy, own]) => {
    const heading = `\n${printable(`policy ${policy.ref.name} applied to ${pathOf(subject)}:`)}\n`;
    const patched = lastPatched(own);
    const targets = own.flatMap(({ target }) => (target ? documentOf(target) : []));
    const mutation =
      (patched ? documentOf(patched) : '') + (targets.length > 0 ? `patched targets: \n${targets.join('')}` : '');
    const generation = own.flatMap(({ generated = [] }) => generated.map(documentOf)).join('');
    return [
      mutation && `${heading}${mutation}\nMutation:\nMutation has been applied successfully.\n`,
      generation && `${heading}${generation}\nGenerate:\nGeneration completed successfully.\n`,
    ];
  });
  return blocks.join('');
}
