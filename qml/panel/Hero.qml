import QtQuick
import qs.Commons
import qs.Ui as Ui
import "../bar"
import "../service"
import "../js/Format.js" as Format

// Name, version and state, and under them whatever keeps the rest from being true or useful.
Column {
  id: root

  required property real now

  readonly property string age: Hermes.status
    ? Format.duration(Math.max(0, now - Date.parse(Hermes.status.harness.generatedAt)) / 1000) : ""

  leftPadding: Look.inset
  spacing: Style.spacing.xl

  Ui.PanelHero {
    width: root.width - 2 * Look.inset
    title: "Hermes"
    meta: Format.joined([Format.headlineOr(Hermes.status, Hermes.error), Hermes.settings.privacy && "Private"])
    detail: Format.version(Hermes.status?.version ?? "")
    foreground: Look.foreground
    fontFamily: Look.fontFamily
    iconComponent: Label {
      text: Format.GLYPHS.hermes
      tone: ({ waiting: "urgent", working: "accent", missing: "dim" })[Hermes.state] ?? ""
      font.pixelSize: Style.font.display
    }
  }

  Label {
    width: root.width - 2 * Look.inset
    visible: Hermes.error !== ""
    text: Hermes.error + (root.age ? ` This status is ${root.age} old.` : "")
    tone: "urgent"
    wrapMode: Text.Wrap
    font.pixelSize: Style.font.bodySmall
  }

  Label {
    width: root.width - 2 * Look.inset
    visible: Hermes.missing
    text: "Install Hermes Agent from github.com/NousResearch/hermes-agent. It shows up here once the hermes command is on your PATH."
    tone: "dim"
    wrapMode: Text.Wrap
  }
}
