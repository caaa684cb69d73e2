import QtQuick
import qs.Commons
import qs.Ui as Ui
import "../bar"
import "../service"

// The panel's header: name, version and state. Under it go what has failed, or how to install.
Column {
  id: root

  required property real now

  // Worded here, since it is shown while the watcher is down.
  readonly property int ageSec: Math.max(0, now / 1000 - (Hermes.frame?.at ?? 0))
  readonly property string age: Hermes.frame ? ` This status is ${ageSec < 120 ? `${ageSec}s` : `${Math.floor(ageSec / 60)}m`} old.` : ""

  spacing: Style.spacing.xl

  Ui.PanelHero {
    anchors.horizontalCenter: parent.horizontalCenter
    width: root.width - 2 * Look.inset
    title: "Hermes"
    meta: Hermes.headline
    detail: Hermes.frame?.version ?? ""
    foreground: Look.foreground
    fontFamily: Look.fontFamily
    iconComponent: Label {
      text: Hermes.glyph
      tone: ({ waiting: "urgent", trouble: "urgent", working: "accent", missing: "dim" })[Hermes.state] ?? ""
      font.pixelSize: Style.font.display
    }
  }

  Note {
    text: [Hermes.error && Hermes.error + root.age, ...Hermes.frame?.warnings ?? []].filter(Boolean).join("\n")
    tone: "urgent"
  }

  Note { text: Hermes.frame?.advice ?? "" }
}
