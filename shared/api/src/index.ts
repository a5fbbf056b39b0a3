export {
  describeObject,
  joinApiVersion,
  kindKey,
  objectKey,
  refOf,
  splitApiVersion,
  type KindRef,
  type KubeObject,
  type ObjectMeta,
  type ObjectRef,
} from './kube-object.ts';
export {
  compileSelector,
  formatSelector,
  isLabelValue,
  labelSelectorSchema,
  type LabelSelector,
} from './label-selector.ts';
