import QtQuick
import qs.Commons
import qs.Ui as Ui
import "../bar"
import "../service"
import "../js/Format.js" as Format

// The panel's header: name, version and state. Under it go a failed poll or toast, an invalid budget, or how to install.
Column {
  id: root

  required property real now

  readonly property string age: Hermes.status
    ? Format.duration(Math.max(0, now - Date.parse(Hermes.status.harness.generatedAt)) / 1000) : ""

  spacing: Style.spacing.xl

  Ui.PanelHero {
    anchors.horizontalCenter: parent.horizontalCenter
    width: root.width - 2 * Look.inset
    title: "Hermes"
    meta: Format.joined([Format.headlineOr(Hermes.status, Hermes.error), Hermes.settings.privacy && "Private"])
    detail: Format.version(Hermes.status?.version ?? "")
    foreground: Look.foreground
    fontFamily: Look.fontFamily
    iconComponent: Label {
      text: Hermes.state === "waiting" ? Format.GLYPHS.waiting : Format.GLYPHS.hermes
      tone: ({ waiting: "urgent", working: "accent", missing: "dim" })[Hermes.state] ?? ""
      font.pixelSize: Style.font.display
    }
  }

  Note {
    text: Hermes.error && Hermes.error + (root.age ? ` This status is ${root.age} old.` : "")
    tone: "urgent"
  }

  Note {
    text: Hermes.notifyError && `Toasts: ${Hermes.notifyError}.`
    tone: "urgent"
  }

  Note {
    text: Hermes.settings.budgetError
    tone: "urgent"
  }

  Note {
    readonly property string advice: "Install Hermes Agent from Omarchy's menu, under Install > AI. "
      + "If it is not there, see github.com/NousResearch/hermes-agent.\n\n"
      + "For a Hermes on another machine, see docs/hosts.md in this plugin."

    text: Hermes.missing && Hermes.status?.harness.hosts.length === 0 ? advice : ""
  }
}
