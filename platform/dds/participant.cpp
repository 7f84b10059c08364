#include "platform/dds/participant.hpp"

#include <dds/dds.h>
#include <fmt/core.h>

#include "platform/core/samples.hpp"

namespace takt::dds {
namespace {

// Cyclone's default would multicast on a real interface. With several receive threads, leaving the
// domain hangs once the interface is down. Loopback carries 64 KiB packets, which spares a cloud
// from being cut into hundreds.
constexpr const char* loopback_only = R"(<CycloneDDS><Domain Id="any">
  <General>
    <Interfaces><NetworkInterface address="127.0.0.1" multicast="false"/></Interfaces>
    <AllowMulticast>false</AllowMulticast>
    <MaxMessageSize>65000B</MaxMessageSize>
    <FragmentSize>62000B</FragmentSize>
  </General>
  <Discovery>
    <ParticipantIndex>auto</ParticipantIndex>
    <MaxAutoParticipantIndex>31</MaxAutoParticipantIndex>
    <Peers><Peer Address="127.0.0.1"/></Peers>
  </Discovery>
  <Internal>
    <MultipleReceiveThreads>false</MultipleReceiveThreads>
    <SocketReceiveBufferSize max="8MiB"/>
  </Internal>
</Domain></CycloneDDS>)";

constexpr std::string_view layout_key = "takt_layout=";

std::string layout_label(std::uint64_t layout) {
  return fmt::format("{}{:016x};", layout_key, layout);
}

using Qos = std::unique_ptr<dds_qos_t, void (*)(dds_qos_t*)>;

Qos best_effort(int depth) {
  Qos qos(dds_create_qos(), dds_delete_qos);
  dds_qset_reliability(qos.get(), DDS_RELIABILITY_BEST_EFFORT, 0);
  dds_qset_history(qos.get(), DDS_HISTORY_KEEP_LAST, depth);
  return qos;
}

Result<std::int32_t> created(dds_entity_t entity, const std::string& what) {
  if (entity > 0) return entity;
  return fail(fmt::format("DDS cannot create {}: {}", what, dds_strretcode(entity)));
}

}  // namespace

bool Writer::write(const void* sample) {
  return dds_write(entity_, type_.pack(sample)) == DDS_RETCODE_OK;
}

Reader::Taken Reader::take(void* sample) {
  dds_sample_info_t info{};
  do {
    void* stand_in = type_.receive_into(sample);
    if (dds_take(entity_, &stand_in, &info, 1, 1) != 1) return Taken::nothing;
  } while (!info.valid_data);
  if (!has_own_layout(info.publication_handle)) return Taken::other_layout;
  type_.unpack(sample);
  return Taken::sample;
}

bool Reader::has_own_layout(std::uint64_t writer) {
  if (writer == last_good_writer_) return true;
  dds_builtintopic_endpoint_t* endpoint = dds_get_matched_publication_data(entity_, writer);
  if (endpoint == nullptr) return false;  // It has left, and nothing vouches for its sample.
  void* data = nullptr;
  std::size_t size = 0;
  dds_qget_userdata(endpoint->qos, &data, &size);
  // Other programs send no label, and are taken at their word.
  const std::string_view label(static_cast<const char*>(data), size);
  const bool same = !label.starts_with(layout_key) || label == layout_label(layout_);
  dds_free(data);
  dds_builtintopic_free_endpoint(endpoint);
  if (same) last_good_writer_ = writer;
  return same;
}

Result<std::unique_ptr<Participant>> Participant::join(int domain) {
  std::unique_ptr<Participant> self(new Participant);
  self->domain_ = dds_create_domain(domain, loopback_only);
  if (self->domain_ > 0) self->participant_ = dds_create_participant(domain, nullptr, nullptr);
  if (self->participant_ > 0) return self;
  return fail(
      fmt::format("cannot join DDS domain {} on 127.0.0.1; is the loopback interface up "
                  "(`ip link set lo up`), with fewer than 32 programs in the domain?",
                  domain));
}

Participant::~Participant() {
  if (domain_ > 0) dds_delete(domain_);
}

Result<std::int32_t> Participant::create_topic(const std::string& topic,
                                               const WireType& type) const {
  const dds_topic_descriptor_t descriptor{
      .m_size = static_cast<std::uint32_t>(type.stand_in_size()),
      .m_align = 8,
      .m_flagset = DDS_TOPIC_NO_OPTIMIZE,
      .m_nkeys = 0,
      .m_typename = type.name().c_str(),
      .m_keys = nullptr,
      .m_nops = static_cast<std::uint32_t>(type.operations().size()),
      .m_ops = type.operations().data(),
      .m_meta = ""};
  const std::string name = (topic.starts_with('/') ? "rt" : "rt/") + topic;
  return created(dds_create_topic(participant_, &descriptor, name.c_str(), nullptr, nullptr),
                 fmt::format("the topic '{}'", name));
}

Result<Writer*> Participant::writer(const std::string& topic, const PortType& type) {
  WireType wire(type);
  const Qos qos = best_effort(1);
  const std::string label = layout_label(layout_hash(type));
  dds_qset_userdata(qos.get(), label.data(), label.size());
  return create_topic(topic, wire)
      .and_then([&](std::int32_t entity) {
        return created(dds_create_writer(participant_, entity, qos.get(), nullptr),
                       "a writer for " + topic);
      })
      .map([&](std::int32_t entity) { return &writers_.emplace_back(entity, std::move(wire)); });
}

Result<Reader*> Participant::reader(const std::string& topic, const PortType& type, int depth,
                                    std::function<void()> on_data) {
  Reader& reader = readers_.emplace_back(WireType(type), layout_hash(type), std::move(on_data));
  const std::unique_ptr<dds_listener_t, void (*)(dds_listener_t*)> listener(
      dds_create_listener(&reader), dds_delete_listener);
  if (reader.on_data_) {
    dds_lset_data_available(
        listener.get(), [](dds_entity_t, void* self) { static_cast<Reader*>(self)->on_data_(); });
  }
  return create_topic(topic, reader.type_)
      .and_then([&](std::int32_t entity) {
        return created(
            dds_create_reader(participant_, entity, best_effort(depth).get(), listener.get()),
            "a reader for " + topic);
      })
      .map([&](std::int32_t entity) {
        reader.entity_ = entity;
        return &reader;
      });
}

}  // namespace takt::dds
