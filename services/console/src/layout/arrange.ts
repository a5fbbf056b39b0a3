import type { ElkExtendedEdge, ElkNode, ElkShape, LayoutOptions } from 'elkjs';
import ELK from 'elkjs/lib/elk.bundled.js';
import { LABEL_LINE_HEIGHT, type Arrow, type Box, type Drawing, type Shape } from './drawing.ts';

/** A shape that has no place yet. One with children takes its size from them. */
export interface Figure extends Omit<Shape, 'x' | 'y'> {
  children?: Figure[];
}

export interface Link {
  source: string;
  target: string;
  label?: { lines: string[]; width: number };
}

const boxOf = ({ x = 0, y = 0, width = 0, height = 0 }: ElkShape): Box => ({ x, y, width, height });
const everyFigure = (figure: Figure): Figure[] => [figure, ...(figure.children ?? []).flatMap(everyFigure)];
const everyNode = (node: ElkNode): ElkNode[] => [node, ...(node.children ?? []).flatMap(everyNode)];

/** Lays figures out in layers, with right-angled links. `spacing` applies at every depth. */
export async function arrange(
  figures: Figure[],
  links: Link[],
  options: LayoutOptions,
  spacing: LayoutOptions,
): Promise<Drawing> {
  const nodeOf = ({ path, width, height, children }: Figure): ElkNode =>
    children?.length
      ? {
          id: path,
          children: children.map(nodeOf),
          layoutOptions: { ...spacing, 'elk.padding': `[top=${height + 10},left=16,bottom=16,right=16]` },
        }
      : { id: path, width, height };
  const edges = links.map(({ source, target, label }, index): ElkExtendedEdge => ({
    id: `link-${index}`,
    sources: [source],
    targets: [target],
    labels: label && [
      {
        text: label.lines.join(),
        width: label.width,
        height: label.lines.length * LABEL_LINE_HEIGHT + 6,
        layoutOptions: { 'elk.edgeLabels.inline': String(source !== target) },
      },
    ],
  }));
  const layoutOptions = {
    'elk.algorithm': 'layered',
    'elk.hierarchyHandling': 'INCLUDE_CHILDREN',
    'elk.json.shapeCoords': 'ROOT',
    'elk.json.edgeCoords': 'ROOT',
    'elk.padding': '[top=4,left=4,bottom=4,right=4]',
    ...spacing,
    ...options,
  };
  const graph: ElkNode = await new ELK().layout({ id: 'chart', children: figures.map(nodeOf), edges, layoutOptions });

  const nodes = new Map(everyNode(graph).map((node) => [node.id, node]));
  const shapes = figures
    .flatMap(everyFigure)
    .map(({ children: _children, ...figure }) => ({ ...figure, ...boxOf(nodes.get(figure.path) ?? {}) }));
  const arrows = links.map(({ source, target, label }, index): Arrow => {
    const { sections = [], labels = [] } = graph.edges?.[index] ?? {};
    const points = sections.flatMap(({ startPoint, bendPoints = [], endPoint }) => [
      startPoint,
      ...bendPoints,
      endPoint,
    ]);
    return { source, target, points, label: label && { lines: label.lines, ...boxOf(labels[0] ?? {}) } };
  });
  const { width, height } = boxOf(graph);
  return { width, height, shapes, arrows };
}
