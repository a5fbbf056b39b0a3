import type { AnsweredDenial, DenialsAnswer } from '@reeve/answers';
import { attributeDenial, type Viewer } from '@reeve/constraints';
import type { Denial } from '@reeve/denials';
import type { Replica } from '../replica.ts';

export const nameOfSubject = ({ subject }: Denial): string => subject.name || `${subject.generateName ?? ''}*`;

/** Who asked is left out: that may be someone of another team. */
export async function answerDenials(
  { index, denials }: Replica,
  viewer: Viewer,
  namespace: string,
): Promise<DenialsAnswer> {
  const view = await viewer.enter(namespace);
  const constraints = index.inNamespace(namespace);
  const show = async (denial: Denial): Promise<AnsweredDenial> => {
    const { at, operation, subject, owner } = denial;
    const objections = attributeDenial(denial, constraints).map(({ constraint, reason }) =>
      view.showObjection(constraint, reason),
    );
    return {
      at: new Date(at).toISOString(),
      operation,
      kind: subject.kind,
      name: nameOfSubject(denial),
      owner: owner && `${owner.kind}/${owner.name}`,
      causes: (await Promise.all(objections)).map(({ constraint: { name, uid }, said }) => ({
        constraint: name,
        uid,
        message: said,
      })),
    };
  };
  return { namespace, denials: await Promise.all(denials.inNamespace(namespace).map(show)) };
}
