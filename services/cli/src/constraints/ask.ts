import type { Installation } from '@reeve/access';
import {
  AnswerError,
  parseLabels,
  queryQuestion,
  type AnsweredConstraint,
  type AnswersClient,
  type CheckAnswer,
} from '@reeve/answers';
import { InputError, readResources, readText, STANDARD_INPUT } from '@reeve/offline';
import { orBadInput } from '../offline/bad-input.ts';
import { printData, printLines } from '../output.ts';
import { checkLines, proposalLines } from './check-lines.ts';
import { clientOf } from './client.ts';
import type { AskFlags, Question } from './commands.ts';
import { explainLines, queryLines, remediationLines, statusLines } from './lines.ts';

interface Printed {
  data: object;
  lines: string[];
  code?: number;
}

type Asking = (client: AnswersClient, flags: AskFlags & { namespace: string }, words: string[]) => Promise<Printed>;

function printed({ constraintType: type, summary: message, source, ...constraint }: AnsweredConstraint): object {
  return { ...constraint, type, message, source: source.kind };
}

function check(client: AnswersClient, { filename = [], namespace }: AskFlags, propose: boolean): Promise<CheckAnswer> {
  const items = readResources(filename);
  return client.check({ manifest: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }), namespace, propose });
}

const checkData = (answer: CheckAnswer): object => ({
  ...answer,
  blockingConstraints: answer.blockingConstraints.map(printed),
});

const ASKINGS: Record<Question, Asking> = {
  async query(client, { namespace, workload, selector, ...flags }) {
    const labels = selector === undefined ? undefined : parseLabels(selector);
    if (selector !== undefined && !labels)
      throw new InputError('--selector must be KEY=VALUE pairs, separated by commas');
    const { type, severity } = queryQuestion.shape;
    if (!type.safeParse(flags.type).success)
      throw new InputError(`--type must be one of ${type.unwrap().options.join(', ')}`);
    const answer = await client.query({
      namespace,
      workload,
      labels,
      type: type.parse(flags.type),
      severity: severity.parse(flags.severity),
    });
    return { data: { ...answer, constraints: answer.constraints.map(printed) }, lines: queryLines(answer) };
  },
  async explain(client, { namespace, workload }, words) {
    const errorMessage = words.join(' ') === STANDARD_INPUT ? readText(STANDARD_INPUT) : words.join(' ');
    const answer = await client.explain({ namespace, workload, errorMessage });
    return {
      data: { ...answer, matchingConstraints: answer.matchingConstraints.map(printed) },
      lines: explainLines(answer),
    };
  },
  async check(client, flags) {
    const answer = await check(client, flags, false);
    const fails = answer.wouldBlock || (answer.verdict === 'unknown' && flags.failOnUnknown === true);
    return { data: checkData(answer), lines: checkLines(answer), code: fails ? 1 : 0 };
  },
  async remediate(client, flags, [name]) {
    const { namespace, workload, filename } = flags;
    if (filename ? (name ?? workload) !== undefined : name === undefined)
      throw new InputError("give either a constraint's name, or a manifest with -f");
    if (name === undefined) {
      const answer = await check(client, flags, true);
      return { data: checkData(answer), lines: proposalLines(answer) };
    }
    const answer = await client.remediation({ namespace, name, workload });
    return { data: { ...answer, constraint: printed(answer.constraint) }, lines: remediationLines(answer) };
  },
  async status(client) {
    const answer = await client.status();
    return { data: answer, lines: statusLines(answer) };
  },
};

/** Resolves with the exit code. It rejects when the service could not be asked. */
export function ask(question: Question, installation: Installation, flags: AskFlags, words: string[]): Promise<number> {
  const { namespace = installation.contextNamespace, output } = flags;
  const asBadInput = (error: unknown): never => {
    throw error instanceof AnswerError && [400, 413].includes(error.status) ? new InputError(error.message) : error;
  };
  return orBadInput(async () => {
    const {
      data,
      lines,
      code = 0,
    } = await ASKINGS[question](clientOf(installation), { ...flags, namespace }, words).catch(asBadInput);
    if (output === 'table') printLines(lines);
    else printData(data, output);
    return code;
  });
}
