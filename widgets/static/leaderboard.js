// A finished ranking by itself, in a notebook. Its views never change, so it sends nothing.
import { mount } from "./app.js";
import { rankingPanel } from "./panels/ranking.js";

export const showRanking = (element, views) =>
  mount(element, { live: false, views: () => views, send() {} }, { ranking: rankingPanel }).stop;

export default { render: ({ model, el }) => showRanking(el, model.get("_views")) };
