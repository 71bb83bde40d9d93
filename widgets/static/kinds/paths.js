// A path through a taxonomy.
import {
  answerList,
  answersHeading,
  distinctAnswers,
  otherAnswers,
  taskContent,
} from "../drawing/answers.js";
import { className } from "../parts/format.js";

export default function draw(app, task, decide) {
  const others = task.answers.map(className);
  return [
    taskContent(app, task),
    answersHeading(app, "Paths"),
    answerList(app, task, decide, distinctAnswers(task, className)),
    otherAnswers(app, "Another path", others, "Make it gold", (at) => decide(task.answers[at])),
  ];
}
