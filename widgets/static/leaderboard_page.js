// A finished ranking as a page of its own.
import { showRanking } from "./leaderboard.js";

showRanking(document.getElementById("report"), JSON.parse(document.getElementById("data").textContent));
