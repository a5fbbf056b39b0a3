import type {
  CheckAnswer,
  CheckQuestion,
  ExplainAnswer,
  ExplainQuestion,
  RemediationAnswer,
  RemediationQuestion,
} from '@reeve/answers';
import { Refusal } from '@reeve/callers';
import type { Viewer } from '@reeve/constraints';
import { Slots, type Runtime } from '@reeve/runtime';
import { openChecker } from '../check/checker.ts';
import type { Replica } from '../replica.ts';
import { answerCheck } from './check.ts';
import { answerExplain } from './explain.ts';
import type { Answering } from './live-workload.ts';
import { answerRemediation } from './remediation.ts';

const AT_A_TIME = 8;
/** Of one user's questions. The others' do not queue behind all of them. */
const AT_A_TIME_OF_USER = 4;
const MAX_WAITING_OF_USER = 32;

/** The answers that evaluate policies, and so take turns. */
export class EvaluatingAnswers {
  readonly #replica: Answering;
  readonly #slots = new Slots(AT_A_TIME);
  readonly #users = new Map<string, { slots: Slots; asked: number }>();

  constructor(replica: Replica, runtime: Runtime) {
    this.#replica = { ...replica, checker: openChecker(replica, runtime) };
  }

  check(viewer: Viewer, question: CheckQuestion): Promise<CheckAnswer> {
    return this.#inTurn(viewer, () => answerCheck(this.#replica, viewer, question));
  }

  explain(viewer: Viewer, question: ExplainQuestion): Promise<ExplainAnswer> {
    return this.#inTurn(viewer, () => answerExplain(this.#replica, viewer, question));
  }

  remediation(viewer: Viewer, question: RemediationQuestion): Promise<RemediationAnswer> {
    return this.#inTurn(viewer, () => answerRemediation(this.#replica, viewer, question));
  }

  async #inTurn<T>({ user: { username } }: Viewer, answer: () => Promise<T>): Promise<T> {
    const own = this.#users.get(username) ?? { slots: new Slots(AT_A_TIME_OF_USER), asked: 0 };
    if (own.asked >= MAX_WAITING_OF_USER)
      throw new Refusal(429, `${MAX_WAITING_OF_USER} of your questions are still being answered`);
    this.#users.set(username, own);
    own.asked++;
    try {
      return await own.slots.run(() => this.#slots.run(answer));
    } finally {
      if (--own.asked === 0) this.#users.delete(username);
    }
  }
}
