import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import type { KubeObject } from '@reeve/api';
import {
  compilePolicy,
  selectsKind,
  validateObject,
  type Candidate,
  type Lookups,
  type RuleInput,
} from '@reeve/engine';
import type { JsonObject } from '@reeve/json';
import { parseYaml } from '@reeve/yaml';

const ROUNDS = 5;
const PODS_A_ROUND = 5000;
const RESOURCE = { group: '', version: 'v1', kind: 'Pod', plural: 'pods', subresource: '' };

const SECURITY_CONTEXTS: Record<string, JsonObject> = {
  compliant: {
    allowPrivilegeEscalation: false,
    capabilities: { drop: ['ALL'] },
    runAsNonRoot: true,
    seccompProfile: { type: 'RuntimeDefault' },
  },
  privileged: { privileged: true },
};

/** The policies under `folder`, one a file, each with the rules that admission would pick for a Pod. */
function candidatesIn(folder: string): Candidate[] {
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  return files
    .filter((file) => file.endsWith('.yaml') && !file.split(path.sep).some((name) => name.startsWith('.')))
    .map((file) => {
      const compilation = compilePolicy(parseYaml(readFileSync(path.join(folder, file), 'utf8')) as KubeObject);
      if (!compilation.ok) throw new Error(`${file}: ${JSON.stringify(compilation.problems)}`);
      const { policy } = compilation;
      const rules = policy.rules.filter(({ matcher }) => matcher.kinds.some((kind) => selectsKind(kind, RESOURCE)));
      return { policy, rules };
    });
}

function creationOf(securityContext: JsonObject): RuleInput {
  const containers = ['web', 'proxy'].map((name) => ({
    name,
    image: `${name}:1`,
    ports: [{ containerPort: 80 }],
    securityContext,
  }));
  const spec = { containers, volumes: [{ name: 'scratch', emptyDir: {} }] };
  const object = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'web', namespace: 'team' }, spec };
  return { resource: RESOURCE, namespace: 'team', name: 'web', object, request: { operation: 'CREATE', userInfo: {} } };
}

const [folder] = process.argv.slice(2);
if (folder === undefined) throw new Error('usage: npm run bench:evaluation -- FOLDER_OF_POLICIES');
const candidates = candidatesIn(folder);
// A policy that looks anything up stops the run: its time would not be the engine's.
const context = { lookups: {} as Lookups, exceptions: [] };

console.log(`${candidates.length} policies, on Node ${process.version}; CPU microseconds for one Pod`);
for (const [name, securityContext] of Object.entries(SECURITY_CONTEXTS)) {
  const input = creationOf(securityContext);
  const times = Array.from({ length: ROUNDS }, () => {
    const before = process.cpuUsage();
    for (let pod = 0; pod < PODS_A_ROUND; pod++) {
      // A new input each time, so that nothing derived from the last one is reused.
      const own = { ...input };
      for (const candidate of candidates) void validateObject(candidate, own, context);
    }
    const { user, system } = process.cpuUsage(before);
    return Math.round((user + system) / PODS_A_ROUND);
  }).sort((left, right) => left - right);
  const results = await Promise.all(candidates.map(async (candidate) => validateObject(candidate, input, context)));
  const statuses = results.flat().map(({ status }) => status);
  const tally = [...new Set(statuses)].map((status) => `${statuses.filter((s) => s === status).length} ${status}`);
  console.log(`${name}: ${times[Math.floor(ROUNDS / 2)]} (${times[0]} to ${times.at(-1)}); ${tally.join(', ')}`);
}
