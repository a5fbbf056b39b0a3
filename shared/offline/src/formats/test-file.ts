import path from 'node:path';
import * as z from 'zod';
import { isUrl, readDocuments } from '../files/read.ts';
import { InputError } from '../input-error.ts';
import { fields, header, parseFormat, text, texts, warnIfHeaderless, type Warn } from './format.ts';
import { globalEntriesSchema, responsesSchema } from './mocks.ts';
import { valuesSchema } from './values.ts';

const status = z.enum(['pass', 'fail', 'warn', 'error', 'skip']);
const flag = z.boolean().optional();
const blank = text.default('');

const resultSchema = fields({
  policy: text,
  rule: blank,
  result: status.optional(),
  kind: blank,
  operation: z.enum(['', 'CREATE', 'UPDATE', 'DELETE']).default(''),
  resources: texts,
  resourceSpecs: z
    .array(fields({ group: blank, version: blank, kind: blank, namespace: blank, subresource: blank, name: blank }))
    .default([]),
  patchedResources: text.optional(),
  generatedResource: text.optional(),
  generatedResources: texts,
  cloneSourceResource: text.optional(),
  failOnMissingResources: flag,
  isValidatingAdmissionPolicy: flag,
  isMutatingAdmissionPolicy: flag,
  isValidatingPolicy: flag,
  isMutatingPolicy: flag,
  isGeneratingPolicy: flag,
  isDeletingPolicy: flag,
  isImageValidatingPolicy: flag,
  status: status.optional(),
  resource: text.optional(),
  namespace: text.optional(),
  patchedResource: text.optional(),
})
  .refine((entry) => entry.result ?? entry.status, { path: ['result'], message: 'a result is required' })
  .refine((entry) => !(entry.operation && entry.isDeletingPolicy), 'operation is not supported for deleting policies');

const unsupported = (what: string): z.ZodType<unknown> =>
  z.array(z.unknown()).max(0, `${what} are not supported by Reeve`).optional();

const testSchema = fields({
  ...header,
  name: text.optional(),
  policies: texts,
  resources: texts,
  targetResources: texts,
  paramResources: texts,
  clusterResources: texts,
  exceptions: texts,
  jsonPayload: text.optional(),
  jsonPayloads: texts,
  variables: text.optional(),
  values: valuesSchema.optional(),
  userinfo: text.optional(),
  context: text.optional(),
  apiCallResponses: responsesSchema,
  globalContextEntries: globalEntriesSchema,
  results: z.array(resultSchema).default([]),
  httpPayloads: unsupported('HTTP payloads'),
  envoyPayloads: unsupported('Envoy payloads'),
  checks: unsupported('assertion trees, which Kyverno 1.19 has dropped too,'),
});

type Result = z.output<typeof resultSchema>;

/** Fields of earlier releases, and what has replaced them. */
const OLDER_FIELDS = {
  status: 'result',
  resource: 'resources',
  namespace: 'resources, as namespace/name,',
  patchedResource: 'patchedResources',
} as const;

/** One entry of `results`. `generatedResources` holds `generatedResource` too. */
export type Expectation = Omit<Result, keyof typeof OLDER_FIELDS | 'generatedResource' | 'result'> & {
  result: z.output<typeof status>;
};

/** One document of a test file. Its paths are relative to that file. */
export type Test = Omit<z.output<typeof testSchema>, 'results' | 'jsonPayload' | 'name'> & {
  file: string;
  name: string;
  results: Expectation[];
};

function expectationOf({ status, resource, namespace, patchedResource, ...entry }: Result): Expectation {
  const { generatedResource, generatedResources, ...rest } = entry;
  const names = resource === undefined ? entry.resources : [resource, ...entry.resources];
  return {
    ...rest,
    result: entry.result ?? status ?? 'pass',
    resources: names.map((name) => (namespace && !name.includes('/') ? `${namespace}/${name}` : name)),
    patchedResources: entry.patchedResources || patchedResource,
    generatedResources: generatedResources.length === 0 && generatedResource ? [generatedResource] : generatedResources,
  };
}

function warnOfOlderFields(test: z.output<typeof testSchema>, warn: Warn): void {
  warnIfHeaderless(test, 'Test', warn);
  if (test.name !== undefined) warn('uses an older format: write metadata.name in place of name');
  for (const [older, newer] of Object.entries(OLDER_FIELDS)) {
    const isUsed = test.results.some((entry) => older in entry);
    if (isUsed) warn(`uses an older format: in results, write ${newer} in place of ${older}`);
  }
}

export function readTests(file: string, warn: Warn): Test[] {
  const documents = readDocuments(file);
  if (documents.length === 0) throw new InputError(`${file}: holds no test`);
  return documents.map((document) => {
    const test = parseFormat(testSchema, document, file);
    warnOfOlderFields(test, (message) => warn(`${file}: ${message}`));
    const { jsonPayload, jsonPayloads, metadata, name = '' } = test;
    const payloads = jsonPayloads.length === 0 && jsonPayload ? [jsonPayload] : jsonPayloads;
    return {
      ...test,
      file,
      name: typeof metadata?.name === 'string' ? metadata.name : name,
      policies: [...new Set(test.policies)],
      resources: [...new Set(test.resources)],
      jsonPayloads: [...new Set(payloads.map((payload) => path.posix.normalize(payload)))],
      results: test.results.map(expectationOf),
    };
  });
}

/** Where a path that the test names is. */
export function locate(test: Test, file: string): string {
  return path.isAbsolute(file) || isUrl(file) ? file : path.join(path.dirname(test.file), file);
}
