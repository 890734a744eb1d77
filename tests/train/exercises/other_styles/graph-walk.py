# exercise: graph-walk
import graphlib


def backward_order(last):
    graph, waiting = {}, [last]
    for node in waiting:
        if node not in graph:
            graph[node] = node.inputs
            waiting.extend(node.inputs)
    return tuple(graphlib.TopologicalSorter(graph).static_order())[::-1]
